// Tests outside a job: who is tested with whom, and what each node is told.
#include "core/policy/testing/node_tests.hpp"

#include <gmock/gmock-matchers.h>
#include <gtest/gtest.h>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/policy/testing/good_nodes.hpp"
#include "tests/simulator/run.hpp"

namespace fabric_check::simulator {
namespace {

class TestingNodes : public testing::Test {
 protected:
  void SetUp() override { pool_ = running_job(expand_hosts("n[1-12]").value(), 0).pool; }

  PoolNode& node(int number) { return pool_.at(number - 1); }
  [[nodiscard]] ClusterView view() const { return {pool_, partitions_, tree_}; }

  // "ok:n[1-2] failed:n3"
  std::string outcomes(const std::string& targets, std::size_t most_at_once = 61) {
    const auto check = [&](const Hosts& hosts) {
      checks_.push_back(fold_hosts(hosts));
      Cluster cluster = make_cluster(static_cast<int>(hosts.size()), 2);
      cluster.remember_ports();
      for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
        for (PortFacts& port : cluster.nodes[rank].profile.ports) port.access = access_;
        for (int rail = 0; rail < dead_rails_[hosts[rank]]; ++rail) cluster.nodes[rank].cables[rail].dead = true;
      }
      return run_check(cluster).enacted.at(0);
    };
    checks_.clear();
    const TestResults results = test_nodes(view(), expand_hosts(targets).value(), {config_, most_at_once, check});
    findings_ = results.verdict.findings;
    std::map<Outcome, Hosts> by_outcome;
    for (std::size_t i = 0; i < results.hosts.size(); ++i) by_outcome[results.outcomes[i]].push_back(results.hosts[i]);
    Hosts words;
    for (const auto& [outcome, hosts] : by_outcome)
      words.push_back(std::string{name_of(outcome)} + ":" + fold_hosts(hosts));
    return join(words, " ");
  }

  std::vector<PoolNode> pool_;
  std::map<std::string, Hosts> partitions_{{"all", expand_hosts("n[1-12]").value()}};
  SwitchTree tree_;
  Config config_;
  std::map<std::string, int> dead_rails_;
  std::optional<AccessError> access_;
  Hosts checks_;
  Grouped<Finding> findings_;
};

TEST_F(TestingNodes, PartnersAreIdleHealthyAlikeAndOfThePartition) {
  EXPECT_EQ(view().partners_for({"n6"}, {}), (Hosts{"n5", "n7", "n4"}));
  node(5).busy = node(7).drained = node(4).absent = node(8).reserved = true;
  node(3).comment = "{fabric-check/1 degraded/1/link-down/a:1}";
  node(9).kind = "other";
  partitions_ = {{"a", expand_hosts("n[3-12]").value()}, {"b", {"n1", "n2"}}};
  EXPECT_EQ(view().partners_for({"n6"}, {}), (Hosts{"n10", "n11", "n12"}));
}

TEST_F(TestingNodes, OnePartnerIsOfTheSameLeafAndNoneOfAnotherTree) {
  tree_ = {{"a", "n[1-4]"}, {"b", "n[5-6]"}, {"c", "n[7-8]"}, {"far", "n[9-12]"}, {"top", "n[1-8]", {"a", "b", "c"}}};
  EXPECT_EQ(view().partners_for({"n2"}, {}), (Hosts{"n1", "n5", "n7"}));
  EXPECT_EQ(view().partners_for({"n8"}, {}), (Hosts{"n7", "n6", "n4"}));
}

TEST_F(TestingNodes, HealthyOnesTakeOneCheckForEachLot) {
  EXPECT_EQ(outcomes("n[1-12]", 6), "ok:n[1-12]");
  EXPECT_EQ(checks_.size(), 2U);
}

TEST_F(TestingNodes, EachGetsAResultOfItsOwn) {
  dead_rails_ = {{"n2", 2}, {"n7", 1}};
  node(4).busy = node(5).absent = true;
  EXPECT_EQ(outcomes("n[1-12]"), "ok:n[1,3,6,8-12] warning:n7 unknown:n[4-5] failed:n2");
  for (const std::string& hosts : checks_) EXPECT_FALSE(contains(expand_hosts(hosts).value(), "n4"));
  config_.policy.on_degraded = OnDegraded::drain;
  EXPECT_EQ(outcomes("n7"), "failed:n7");
}

TEST_F(TestingNodes, MostOfALotMayBeDead) {
  for (int number = 1; number <= 7; ++number) dead_rails_["n" + std::to_string(number)] = 2;
  for (int number = 1; number <= 8; ++number) node(number).drained = true;
  EXPECT_EQ(outcomes("n[1-8]"), "ok:n8 failed:n[1-7]");
}

TEST_F(TestingNodes, ABadPartnerIsReplacedAndFailsNobody) {
  dead_rails_["n2"] = 2;
  EXPECT_EQ(outcomes("n1"), "ok:n1");
  EXPECT_EQ(checks_, (Hosts{"n[1-4]", "n[1,3-5]"}));
}

TEST_F(TestingNodes, OnePartnerCannotClearARailThatTheSiteDrainsFor) {
  for (int number = 3; number <= 12; ++number) node(number).busy = true;
  config_.policy.on_degraded = OnDegraded::drain;
  EXPECT_EQ(outcomes("n1"), "ok:n1");
  dead_rails_["n1"] = 1;
  EXPECT_EQ(outcomes("n1"), "unknown:n1");
}

TEST_F(TestingNodes, AdaptersThatSlurmWithholdsFailNoNode) {
  access_ = AccessError{.fault = AccessFault::cgroup};
  EXPECT_EQ(outcomes("n[1-2]"), "unknown:n[1-2]");
}

TEST_F(TestingNodes, WithNoPartnerNothingIsShown) {
  for (int number = 2; number <= 12; ++number) node(number).busy = true;
  EXPECT_EQ(outcomes("n1"), "unknown:n1");
}

TEST_F(TestingNodes, AnOutageWithNoOtherNodeToAskIsStillNamed) {
  for (int number = 5; number <= 12; ++number) node(number).busy = true;
  for (PoolNode& one : pool_) {
    one.comment = "{fabric-check/1 degraded/1/link-down/a:1}";
    dead_rails_[one.name] = 2;
  }
  EXPECT_EQ(outcomes("n[1-4]"), "unknown:n[1-4]");
  EXPECT_TRUE(findings_.back().value.message.ends_with("it had fabric-unreachable")) << findings_.back().value.message;
}

TEST(GoodNodes, AreThoseThatPassedInChecksWithNodesInCommon) {
  TestResults results{expand_hosts("n[1-8]").value(), std::vector<Outcome>(8, Outcome::ok)};
  for (const char* hosts : {"n[1-3]", "n[4-6]", "n[6-8]"}) results.groups.push_back({expand_hosts(hosts).value()});
  results.outcomes[3] = Outcome::warning;
  EXPECT_EQ(fold_hosts(nodes_that_pass_together(results, 8)), "n[4-8]");
  EXPECT_EQ(fold_hosts(nodes_that_pass_together(results, 4)), "n[5-8]");
  EXPECT_EQ(nodes_to_avoid(results), Hosts{});

  results.verdict.findings = {{checks::port_unreachable.finding({.port = "mlx5_0:1"}), RankSet::of(3)}};
  results.outcomes[0] = Outcome::failed;
  EXPECT_EQ(fold_hosts(nodes_that_pass_together(results, 8)), "n[5-8]");
  EXPECT_EQ(fold_hosts(nodes_to_avoid(results)), "n[1,4]");
}

TEST(CommonGres, IsTheWholeDevicesThatEveryNodeHas) {
  const ClusterView cluster{{{.name = "a", .gres = "gpu:h100:8(S:0,2),shard:64(S:0,2),nic:8,fast:no_consume:1"},
                             {.name = "b", .gres = "nic:8(S:0-1)"},
                             {.name = "c"}},
                            {},
                            {}};
  EXPECT_EQ(common_gres(cluster, {"a"}), "gpu:h100:8,nic:8");
  EXPECT_EQ(common_gres(cluster, {"a", "b"}), "nic:8");
  EXPECT_EQ(common_gres(cluster, {"a", "c"}), "");
}

TEST(GoodNodes, AFaultOfAllNodesIsNoReasonToExcludeThem) {
  TestResults results{{"n1", "n2", "n3"}, {Outcome::failed, Outcome::failed, Outcome::ok}};
  EXPECT_EQ(nodes_to_avoid(results).size(), 2U);
  results.outcomes[2] = Outcome::failed;
  EXPECT_EQ(nodes_to_avoid(results), Hosts{});
}

TEST(GoodNodes, ASilentNodeIsAvoidedUnlessAllAreSilent) {
  TestResults results{{"n1", "n2"}, {Outcome::ok, Outcome::unknown}};
  results.verdict.findings = {{checks::node_silent.finding({}), RankSet::of(1)}};
  EXPECT_EQ(nodes_to_avoid(results), Hosts{"n2"});
  results.verdict.findings.front().ranks = RankSet::all(2);
  EXPECT_EQ(nodes_to_avoid(results), Hosts{});
}

}  // namespace
}  // namespace fabric_check::simulator
