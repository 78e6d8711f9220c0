// The rows of the decision table, in order.
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

TEST(DecisionTable, UserCannotOpenTheDeviceAndNoNodeIsDrained) {
  Cluster cluster = healthy(4, 1);
  cluster.remember_ports();
  for (const auto& [fault, code] : {std::pair{AccessFault::mode, "device-mode"},
                                    {AccessFault::cgroup, "device-cgroup"},
                                    {AccessFault::memlock, "memlock-low"}}) {
    cluster.nodes[2].port_on(0).access = AccessError{fault, "denied"};
    EXPECT_EQ(checked(cluster), std::string{"failed error:"} + code + "[2]");
  }
}

TEST(DecisionTable, NoOrdinaryUserCouldOpenTheDevice) {
  Cluster cluster = healthy(4, 1);
  cluster.nodes[2].port_on(0).access = AccessError{AccessFault::mode, "mode 0600", true};
  EXPECT_EQ(checked(cluster), "failed error:device-mode[2]") << "it has never passed";
  cluster.remember_ports();
  EXPECT_EQ(checked(cluster), "failed error:device-mode[2] drain:now[2]");
  cluster.nodes[2].port_on(0).access = AccessError{AccessFault::file_missing, "no file", true};
  EXPECT_EQ(checked(cluster), "failed error:device-file-missing[2] drain:now[2]");
}

TEST(DecisionTable, OnlyLinkDownDrainsIfItHasPassedOrIsExpected) {
  Cluster cluster = healthy(4, 1);
  cluster.nodes[1].port_on(0).state = PortState::down;
  EXPECT_EQ(checked(cluster), "failed error:link-down[1]");
  Cluster expected = cluster;
  expected.nodes[1].profile.expect = Expectation{Fabric::ib};
  EXPECT_EQ(checked(expected), "failed error:link-down[1] drain:now[1]");
  cluster.remember_ports();
  EXPECT_EQ(checked(cluster), "failed error:link-down[1] drain:now[1]");
}

TEST(DecisionTable, NodeBreaksExpect) {
  Cluster cluster = make_cluster(4, 2);
  for (Node& node : cluster.nodes) node.profile.expect = Expectation{Fabric::ib, 2, 200};
  EXPECT_EQ(checked(cluster), "ok");
  Cluster slow = cluster;
  slow.nodes[3].port_on(1).rate_gbps = 100;
  EXPECT_EQ(checked(slow), "failed error:expect-rate[3] warning:link-slow[3] drain:now[3]");
  Cluster dead = cluster;
  dead.nodes[3].cable_on(1).dead = true;
  EXPECT_EQ(checked(dead), "failed error:port-unreachable[3] drain:unless-shared[3]");
  cluster.nodes[3].port_on(1).state = PortState::down;
  EXPECT_EQ(checked(cluster), "failed error:expect-ports[3] note:rail-left-out[0-2] drain:now[3]");
}

TEST(DecisionTable, OnlyPortIsActiveButBlamedByPeers) {
  Cluster cluster = healthy(4, 1);
  cluster.nodes[1].cable_on(0).dead = true;
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "failed error:port-unreachable[1] drain:unless-shared[1]");
  EXPECT_EQ(first_finding(verdict).message, "mlx5_0:1 is Active, but n0, n2 and n3 get no RDMA reply from it");
  EXPECT_FALSE(verdict.sightings.at(0).value.second_check);
  cluster.nodes[1].profile.earlier_faults = {{"port-unreachable", "mlx5_0:1"}};
  EXPECT_TRUE(verdict_on(cluster).sightings.at(0).value.second_check);
}

TEST(DecisionTable, OnlyPortIsInInitWhilePeersAreActive) {
  Cluster cluster = healthy(4, 1);
  cluster.nodes[0].port_on(0).state = PortState::init;
  EXPECT_EQ(checked(cluster), "failed error:port-init[0] drain:on-second-check[0]");
}

TEST(DecisionTable, MostNodesInInitDrainsNone) {
  Cluster cluster = healthy(4, 1);
  cluster.remember_ports();
  for (const int rank : {0, 1, 3}) cluster.nodes[rank].port_on(0).state = PortState::init;
  EXPECT_EQ(checked(cluster), "failed error:no-subnet-manager[0-1,3]");
}

TEST(DecisionTable, MostNodesUnreachableDrainsNone) {
  Cluster cluster = healthy(7, 1);
  for (const int rank : {0, 2, 4, 6}) cluster.nodes[rank].cable_on(0).dead = true;
  EXPECT_EQ(checked(cluster), "failed error:fabric-unreachable[0-6]");
}

TEST(DecisionTable, BlameIsUnclearBetweenTwoNodes) {
  Cluster cluster = healthy(2, 1);
  cluster.nodes[1].cable_on(0).dead = true;
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "failed error:pair-unreachable[0-1]");
  EXPECT_TRUE(first_finding(verdict).message.ends_with("cannot tell which is at fault"));
}

// n5 is on the larger island, and all of its partners are on the other.
TEST(DecisionTable, BlameIsUnclearOnASplitFabric) {
  Cluster cluster = healthy(24, 1);
  for (const int rank : {3, 4, 6, 7, 13, 21}) cluster.nodes[rank].cable_on(0).island = 1;
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(verdict.outcome, Outcome::failed);
  EXPECT_EQ(proved(verdict).text(), "");
}

TEST(DecisionTable, CheckCouldNotFinish) {
  Cluster cluster = healthy(4, 1);
  Cluster unreadable = cluster;
  unreadable.remember_ports();
  unreadable.nodes[2].port_on(0).state = PortState::unknown;
  EXPECT_EQ(checked(unreadable), "unknown warning:check-incomplete[2]");
  Cluster unusable = cluster;
  unusable.nodes[2].port_on(0).access = AccessError{AccessFault::other, "ibv_create_qp failed"};
  EXPECT_EQ(checked(unusable), "unknown warning:device-unusable[2]");
  cluster.nodes[2].start.reset();
  EXPECT_EQ(checked(cluster), "unknown warning:node-silent[2]");
}

TEST(DecisionTable, AFailedReadIsUnknownAndHidesNoOtherFault) {
  for (const int rank : {0, 2}) {
    Cluster cluster = healthy(5, 1);
    cluster.remember_ports();
    cluster.nodes[rank].episodes = {{0, Ailment::unreadable}};
    const std::string unread = "warning:check-incomplete[" + std::to_string(rank) + "]";
    EXPECT_EQ(checked(cluster), "unknown " + unread);
    cluster.nodes[4].cable_on(0).dead = true;
    EXPECT_EQ(checked(cluster), "failed error:port-unreachable[4] " + unread + " drain:unless-shared[4]");
  }
}

TEST(DecisionTable, FailureComesBeforeUnknown) {
  Cluster cluster = healthy(5, 1);
  cluster.nodes[2].start.reset();
  cluster.nodes[4].cable_on(0).dead = true;
  EXPECT_EQ(checked(cluster), "failed error:port-unreachable[4] warning:node-silent[2] drain:unless-shared[4]");
}

TEST(DecisionTable, LostRailIsLeftOutOnEveryNode) {
  Cluster cluster = healthy(4, 2);
  cluster.nodes[2].cable_on(0).dead = true;
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "corrected warning:port-unreachable[2]");
  ASSERT_EQ(verdict.nodes.size(), 1U);
  EXPECT_EQ(verdict.nodes[0].ranks, RankSet::all(4));
  EXPECT_EQ(verdict.nodes[0].value.usable, Hosts{"mlx5_1:1"});
  cluster.job.options.export_when = ExportWhen::never;
  EXPECT_EQ(checked(cluster), "warning warning:port-unreachable[2]");
}

TEST(DecisionTable, NoRailRemainsOnAllNodes) {
  Cluster cluster = healthy(6, 2);
  cluster.nodes[2].cable_on(0).dead = true;
  cluster.nodes[4].cable_on(1).dead = true;
  EXPECT_EQ(checked(cluster), "failed error:pair-unreachable[2,4] warning:port-unreachable[2,4]");
}

TEST(DecisionTable, RepairableLimit) {
  Cluster cluster = healthy(2, 1);
  cluster.nodes[1].profile.memlock.task = 8 << 20;
  EXPECT_EQ(checked(cluster), "corrected warning:memlock-repaired[1]");
}

TEST(DecisionTable, RisingErrorsWarn) {
  Cluster cluster = healthy(3, 1);
  cluster.nodes[1].profile.findings = {{.code = "link-errors"}};
  EXPECT_EQ(checked(cluster), "warning warning:link-errors[1]");
}

TEST(DecisionTable, AllIsWellInOneRoundWithNoChange) {
  for (const int rails : {0, 1, 4}) {
    for (const int nodes : {1, 2, 8, 9, 80}) {
      const auto run = run_check(make_cluster(nodes, rails));
      EXPECT_EQ(digest(run.enacted.at(0)), "ok");
      EXPECT_EQ(run.rounds, std::vector{Purpose::probe});
      EXPECT_TRUE(run.enacted[0].nodes.at(0).value.changes.empty());
    }
  }
}

}  // namespace
}  // namespace fabric_check::simulator
