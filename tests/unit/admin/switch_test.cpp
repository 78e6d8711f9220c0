// Losses that follow a switch.
#include <gmock/gmock-matchers.h>
#include <gtest/gtest.h>

#include "core/base/text.hpp"
#include "core/policy/drains/switch_review.hpp"
#include "tests/simulator/trees.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

RankSet marked_rails(const Verdict& verdict) {
  return ranks_where(verdict.rulings, [](const Ruling& ruling) {
    return ruling.loss == Loss::rail && ruling.action != Action::none && ruling.excuse != Excuse::maybe_its_switch;
  });
}

using testing::StartsWith;

// The job has n0 to n5, two on each leaf. Leaf c also has spare0, and a fourth leaf the other spares.
Cluster three_leaves(int rails = 1) {
  Cluster cluster = healthy(6, rails);
  cluster.remember_ports();
  cluster.scheduler = running_job(cluster.job.hosts, 3);
  cluster.scheduler.tree = {{"a", "n[0-1]"},
                            {"b", "n[2-3]"},
                            {"c", "n[4-5],spare0"},
                            {"d", "spare[1-2]"},
                            {"top", "n[0-5],spare[0-2]", {"a", "b", "c", "d"}}};
  return cluster;
}

void cut_off_ranks(Cluster& cluster, const std::vector<int>& ranks) {
  for (const int rank : ranks) cluster.nodes[rank].cables[0].island = 1;
}

TEST(Switches, ALeafWithoutUplinksIsNamedOnceAndTheJobKeptAwayFromAllItsNodes) {
  Cluster cluster = three_leaves();
  EXPECT_TRUE(run_check(cluster).scheduler.calls.empty());
  cut_off_ranks(cluster, {4, 5});
  cluster.scheduler.node("n4").comment = "rack 3";
  SchedulerState after = run_check(cluster).scheduler;
  EXPECT_EQ(after.drained(), Hosts{});
  EXPECT_EQ(after.job.queued.excluded, (Hosts{"n4", "n5", "spare0"}));
  EXPECT_THAT(after.job.queued.admin_comment, testing::HasSubstr("refused/0/switch-suspect/c/n[4-5]"));
  EXPECT_EQ(after.node("n4").comment, "rack 3 {fabric-check/1 switch/0/switch-suspect/c/n[4-5],spare0}");
  ASSERT_EQ(after.notices.size(), 1U);
  EXPECT_EQ(after.notices[0].part, "c");

  cluster.scheduler.pool = after.pool;
  after = run_check(cluster).scheduler;
  EXPECT_TRUE(after.notices.empty());
  EXPECT_FALSE(after.calls.contains("node comment"));

  Scheduler controller{after, {}};
  EXPECT_TRUE(take_back_suspicion({"switch", 0, "switch-suspect", "c", "n[4-5],spare0"}, controller));
  EXPECT_EQ(after.node("n4").comment, "rack 3");
}

TEST(Switches, WithNoRoomElsewhereNothingIsExcluded) {
  Cluster cluster = three_leaves();
  cut_off_ranks(cluster, {4, 5});
  cluster.scheduler.node("spare2").kind = "small";
  const SchedulerState after = run_check(cluster).scheduler;
  EXPECT_FALSE(after.job.running);
  EXPECT_EQ(after.job.queued.excluded, Hosts{});
}

TEST(Switches, OneRailsLeafIsNamedAndTheJobRunsOnTheOther) {
  Cluster cluster = three_leaves(2);
  cut_off_ranks(cluster, {2, 3});
  const Verdict verdict = verdict_on(cluster);
  EXPECT_THAT(digest(verdict), StartsWith("corrected warning:switch-suspect[2-3]"));
  EXPECT_EQ(verdict.suspect_switch.value().port, "b");
}

TEST(Switches, OneRailsLeafMarksAndDrainsNoNodeUnderAnyPolicy) {
  for (const OnDegraded policy : {OnDegraded::warn, OnDegraded::drain, OnDegraded::refuse}) {
    Cluster cluster = three_leaves(2);
    cluster.job.policy.on_degraded = policy;
    cluster.scheduler.tree[1].nodes = "n[2-4]";
    cluster.scheduler.tree[2].nodes = "n5,spare0";
    cut_off_ranks(cluster, {5});
    const auto result = [&](const Hosts& cut) {
      cluster.scheduler.pair_passes = [cut](const std::string& a, const std::string& b) {
        return contains(cut, a) == contains(cut, b);
      };
      const simulator::Run run = run_check(cluster);
      return marked_rails(run.enacted.at(0)).text() + "/" + fold_hosts(run.scheduler.drained()) + "/" +
             run.enacted[0].suspect_switch.value_or(Mark{}).port;
    };
    EXPECT_EQ(result({"n5", "spare0"}), "//c");
    EXPECT_EQ(result({"n5"}), policy == OnDegraded::warn ? "5//" : "5/n5/");
  }
}

TEST(Switches, OfTwoLeavesNeitherIsMarked) {
  Cluster cluster = healthy(4, 1);
  cluster.scheduler.tree = {{"a", "n[0-1]"}, {"b", "n[2-3]"}, {"top", "n[0-3]", {"a", "b"}}};
  cut_off_ranks(cluster, {2, 3});
  const simulator::Run run = run_check(cluster);
  EXPECT_EQ(first_finding(run.enacted.at(0)).message,
            "the lost RDMA follows the switches; cannot tell which of a, b, top is at fault");
  EXPECT_TRUE(run.scheduler.notices.empty());
  EXPECT_EQ(run.scheduler.drained(), Hosts{});
}

TEST(Switches, ANodeAloneOnItsLeafIsDrainedOnlyOnceAnIdleNeighbourClearsTheSwitch) {
  Cluster cluster = three_leaves();
  cluster.scheduler.tree[1].nodes = "n[2-4]";
  cluster.scheduler.tree[2].nodes = "n5,spare0";
  cut_off_ranks(cluster, {5});
  const auto result = [&](const Hosts& cut) {
    cluster.scheduler.pair_passes = [cut](const std::string& a, const std::string& b) {
      return contains(cut, a) == contains(cut, b);
    };
    const simulator::Run run = run_check(cluster);
    return fold_hosts(run.scheduler.drained()) + "/" + run.enacted.at(0).suspect_switch.value_or(Mark{}).port;
  };
  EXPECT_EQ(result({"n5"}), "n5/");
  EXPECT_EQ(result({"n5", "spare0"}), "/c");

  cluster.scheduler.node("spare0").busy = true;
  EXPECT_EQ(result({"n5"}), "/");
  cluster.nodes[5].profile.earlier_faults = {{"port-unreachable", "mlx5_0:1"}};
  EXPECT_EQ(result({"n5"}), "n5/");
  cluster.scheduler.node("n5").comment = "{fabric-check/1 switch/9/switch-suspect/c/n5,spare0}";
  EXPECT_EQ(result({"n5"}), "/c");
}

TEST(Switches, APartitionKeyThatDiffersByRackIsNotPutDownToItsSwitch) {
  Cluster cluster = three_leaves();
  cluster.nodes[2].profile.ports[0].pkeys = cluster.nodes[3].profile.ports[0].pkeys = {0x8001};
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(verdict.outcome, Outcome::failed);
  EXPECT_FALSE(verdict.suspect_switch);
}

TEST(Switches, InMadeUpTreesTheFailedOneIsNamedAndNoOther) {
  const TreeScore score = check_trees(1, 150);
  EXPECT_GT(score.told_apart, 25);
  EXPECT_EQ(score.examples, std::vector<std::string>{});
  // In these the silent node is on the healthy one of two leaves, or comes after the other in the tree.
  for (const int seed : {1122, 1394, 1639, 3059}) EXPECT_EQ(check_trees(seed, 1).examples, std::vector<std::string>{});
}

}  // namespace
}  // namespace fabric_check::simulator
