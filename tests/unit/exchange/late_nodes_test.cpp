// A node whose prolog starts long after the others. Times are simulated.
#include "core/checks/check.hpp"
#include "core/exchange/late_node.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

// As in a prolog, which keeps the end of its 20 s for itself.
Cluster with_late_node(int nodes, int late, std::optional<Duration> delay) {
  Cluster cluster = healthy(nodes, 2);
  cluster.remember_ports();
  cluster.timing.timeout = 18s;
  cluster.nodes[late].start = delay;
  return cluster;
}

void for_each_late_node(const std::function<void(int nodes, int late)>& check) {
  for (const int nodes : {2, 3, 4, 20}) {
    for (const int late : {0, 1, nodes - 1}) {
      SCOPED_TRACE(testing::Message{} << "n" << late << " of " << nodes);
      check(nodes, late);
    }
  }
}

TEST(LateNodes, AHealthyJobWaitsForOneAndNoLonger) {
  for_each_late_node([](int nodes, int late) {
    for (const Duration delay : {5s, 8s, 11s, 15s}) {
      const auto run = run_check(with_late_node(nodes, late, delay));
      for (const NodeEnding& node : run.nodes) EXPECT_EQ(digest(node.verdict.value()), "ok");
      EXPECT_LT(run.last_answer(), delay + 1s);
    }
  });
}

TEST(LateNodes, OneWithNoLinkRefusesTheJob) {
  for_each_late_node([](int nodes, int late) {
    Cluster cluster = with_late_node(nodes, late, 15s);
    for (PortFacts& port : cluster.nodes[late].profile.ports) port.state = PortState::down;
    const auto run = run_check(cluster);
    EXPECT_EQ(checks::link_down.nodes_in(run.enacted.at(0).findings), RankSet::of(late));
    EXPECT_FALSE(run.scheduler.job.running);
  });
}

TEST(LateNodes, OneThatPassesNothingIsDrainedIfThereIsTimeToLookTwice) {
  Cluster cluster = with_late_node(4, 2, 10s);
  for (Cable& cable : cluster.nodes[2].cables) cable.dead = true;
  EXPECT_EQ(run_check(cluster).scheduler.drained(), Hosts{"n2"});
}

TEST(LateNodes, WhatTheOthersConfirmedIsAppliedWhetherOrNotItComes) {
  for (const int late : {0, 1, 3}) {
    for (const auto delay : std::vector<std::optional<Duration>>{15s, 16200ms, std::nullopt}) {
      Cluster cluster = with_late_node(4, late, delay);
      cluster.nodes[2].cable_on(0).dead = true;
      const auto run = run_check(cluster);
      for (int rank = 0; rank < 4; ++rank) {
        if (rank == late && !delay) continue;
        const Verdict& verdict = run.nodes[rank].verdict.value();
        EXPECT_EQ(verdict.outcome, Outcome::corrected) << late << ": " << digest(verdict);
        EXPECT_EQ(value_of(verdict.nodes, rank)->usable, Hosts{"mlx5_1:1"}) << late;
        EXPECT_TRUE(verdict.silent.empty() || delay != 15s);
      }
    }
  }
}

TEST(LateNodes, TheWaitEndsWhileTheFirstNodeToStartIsStillThere) {
  Cluster cluster = with_late_node(4, 3, std::nullopt);
  cluster.nodes[0].start = cluster.nodes[1].start = 4s;
  const auto run = run_check(cluster);
  EXPECT_EQ(run.nodes[2].verdict.value().decider, 0);
  EXPECT_GT(run.last_answer(), 16s);
}

TEST(LateNodes, ARefusalDoesNotWaitAndATestSpeaksOfEveryNode) {
  Cluster cluster = with_late_node(4, 3, std::nullopt);
  cluster.nodes[2].cable_on(0).dead = true;
  cluster.job.patient = true;
  EXPECT_EQ(verdict_on(cluster).outcome, Outcome::unknown);
  cluster.nodes[2].cable_on(1).dead = true;
  const auto run = run_check(cluster);
  EXPECT_EQ(run.enacted.at(0).outcome, Outcome::failed);
  EXPECT_LT(run.last_answer(), 13s);
}

TEST(LateNodes, AFarewellListsThoseThatHaveFinished) {
  EXPECT_EQ(farewell_of(verdict_on(with_late_node(4, 2, std::nullopt)), 0, 4).plan->nodes.text(), "0-1,3");
  const auto run = run_check(with_late_node(2, 0, std::nullopt));
  EXPECT_EQ(farewell_of(run.nodes[1].verdict.value(), 1, 2).plan->nodes.text(), "1");
}

TEST(LateNodes, ASendThatIsWronglyReportedAsDeliveredCostsNoHeartbeat) {
  Cluster cluster = with_late_node(20, 3, 100ms);
  cluster.messaging.reports_losses = false;
  const auto run = run_check(cluster);
  EXPECT_EQ(digest(run.enacted.at(0)), "ok");
  EXPECT_LT(run.last_answer(), 350ms);
}

}  // namespace
}  // namespace fabric_check::simulator
