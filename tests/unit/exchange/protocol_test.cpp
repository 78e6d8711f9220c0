#include "tests/simulator/invariants.hpp"
#include "tests/simulator/scale.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

void expect_logarithmic_cost(bool corrects, int most_nodes) {
  const Cost hundred = cost_of_check(100, 2ms, corrects);
  for (const auto& [nodes, log_ratio] : {std::pair{1'000, 1.5}, {10'000, 2.0}}) {
    if (nodes > most_nodes) break;
    const Cost cost = cost_of_check(nodes, 2ms, corrects);
    EXPECT_EQ(cost.outcome, corrects ? Outcome::corrected : Outcome::ok);
    EXPECT_LE(cost.messages, hundred.messages * log_ratio) << nodes;
    EXPECT_LE(cost.bytes, hundred.bytes * log_ratio) << nodes;
    EXPECT_LT(cost.time, corrects ? 3s : 2s) << "of simulated time";
  }
}

TEST(Scale, WorkOfOneNodeGrowsNoFasterThanLogN) { expect_logarithmic_cost(false, 10'000); }

// Its retest takes a minute to simulate on 10,000 nodes, which `scripts/bench scale` does.
TEST(Scale, SoItDoesWhereEachNodeNeedsItsOwnCorrection) { expect_logarithmic_cost(true, 1'000); }

TEST(Faults, InvariantsHoldOnSeededSchedules) {
  const std::vector<Score> scores = check_schedules(1, 3000);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    EXPECT_GT(scores[i].held, 50) << invariants()[i].name;
    EXPECT_EQ(scores[i].examples, Hosts{}) << invariants()[i].name;
  }
}

void expect_invariants_with_each_mishap_at_each_message(Schedule schedule) {
  const int messages = run_check(schedule.cluster).messages;
  for (const Mishap mishap : all_mishaps) {
    schedule.trouble = mishap <= Mishap::short_delay ? Trouble::mild : Trouble::harsh;
    for (int message = 0; message < messages; ++message) {
      schedule.cluster.messaging.mishaps = {{message, mishap}};
      const auto run = run_check(schedule.cluster);
      for (const Invariant& invariant : invariants()) {
        ASSERT_NE(invariant.judge(schedule, run), Judgement::broken)
            << invariant.name << ": mishap " << static_cast<int>(mishap) << " at message " << message;
      }
    }
  }
}

TEST(Faults, AtEveryMessageOfAHealthyCheck) {
  expect_invariants_with_each_mishap_at_each_message({make_cluster(12, 1)});
}

TEST(Faults, AtEveryMessageOfACheckWithADeadNode) {
  for (const int victim : {0, 3}) {
    Schedule schedule{make_cluster(4, 1), Damage::dead_node, Trouble::none, victim};
    schedule.cluster.nodes[victim].cable_on(0).dead = true;
    expect_invariants_with_each_mishap_at_each_message(schedule);
  }
}

TEST(Faults, AtEveryMessageOfACheckWithALostRail) {
  Schedule schedule{.cluster = make_cluster(4, 3), .damage = Damage::lost_rail, .lost_rail = 1, .rails = 3};
  schedule.cluster.shuffle_cables();
  schedule.cluster.nodes[2].cable_on(1).dead = true;
  expect_invariants_with_each_mishap_at_each_message(schedule);
}

TEST(Leader, SecondNodeDecidesForASilentFirst) {
  Cluster cluster = healthy(4, 1);
  cluster.nodes[0].start.reset();
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "unknown warning:node-silent[0]");
  EXPECT_EQ(verdict.decider, 1);
}

TEST(Leader, LateFirstNodeJoinsTheSecond) {
  Cluster cluster = healthy(4, 1);
  cluster.nodes[0].start = 7s;
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "ok");
  EXPECT_EQ(verdict.decider, 1);
}

TEST(Leader, DecidesNothingWithoutHalfOfTheNodes) {
  Cluster cluster = healthy(5, 1);
  for (const int rank : {2, 3, 4}) cluster.nodes[rank].version = protocol_version + 1;
  const auto run = run_check(cluster);
  EXPECT_TRUE(run.enacted.empty());
  EXPECT_EQ(digest(run.nodes[1].verdict.value()), "unknown warning:node-silent[2-4]");
  EXPECT_EQ(digest(run.nodes[4].verdict.value()), "unknown warning:node-silent[0-1]");
}

// The time that the controller takes must not count against the nodes that the verdict is then sent to.
TEST(Broadcast, OutlastsALostMessageAfterASlowController) {
  for (const Duration latency : {0ms, 400ms, 30'000ms}) {
    Cluster cluster = healthy(4, 1);
    cluster.nodes[2].cable_on(0).dead = true;
    cluster.controller_latency = latency;
    int first_verdict = 0;
    bool sent = false;
    run_check(cluster, [&](int /*from*/, int /*to*/, const Message& message) {
      sent = sent || message.kind == MessageKind::verdict;
      if (!sent) ++first_verdict;
    });
    cluster.messaging.mishaps[first_verdict] = Mishap::reported_loss;
    for (const NodeEnding& node : run_check(cluster).nodes) {
      EXPECT_EQ(node.verdict.value().outcome, Outcome::failed) << latency.count();
      EXPECT_FALSE(node.overdue);
    }
  }
}

TEST(Tree, SilentParentsAreBypassed) {
  Cluster cluster = healthy(100, 1);
  cluster.nodes[1].start.reset();
  cluster.nodes[3].start.reset();
  cluster.nodes[4].cable_on(0).dead = true;
  EXPECT_EQ(checked(cluster), "failed error:port-unreachable[4] warning:node-silent[1,3] drain:unless-shared[4]");
}

TEST(StoredResult, IsReusedOnlyIfEveryNodeHasIt) {
  Cluster cluster = healthy(3, 1);
  cluster.job.stored = Choice{Fabric::ib};
  for (Node& node : cluster.nodes) node.profile.has_stored_result = true;
  EXPECT_EQ(run_check(cluster).rounds, (std::vector{Purpose::recall, Purpose::settle}));
  EXPECT_EQ(checked(cluster), "ok");
  cluster.nodes[2].profile.has_stored_result = false;
  EXPECT_EQ(run_check(cluster).rounds.at(1), Purpose::probe);
  EXPECT_EQ(checked(cluster), "ok");
  cluster.job.may_probe = false;
  EXPECT_EQ(verdict_on(cluster).outcome, Outcome::unknown);
}

}  // namespace
}  // namespace fabric_check::simulator
