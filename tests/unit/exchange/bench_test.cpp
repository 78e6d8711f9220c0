// A degraded rail gets one ping and no wait, and what that may not lead to.
#include <gmock/gmock-matchers.h>

#include "tests/simulator/site.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

using Rounds = std::vector<Purpose>;

constexpr Duration one_patient_wait = 500ms;

Cluster in_a_step(Cluster cluster) {
  cluster.job.may_drain = false;
  cluster.timing.second_look_pause = 0s;
  return cluster;
}

Cluster with_dead_rail(int rails = 4) {
  Cluster cluster = healthy(4, rails);
  cluster.remember_ports();
  cluster.nodes[2].cable_on(1).dead = true;
  return cluster;
}

Cluster with_known_dead_rail() {
  Cluster cluster = with_dead_rail();
  cluster.nodes[2].port_on(1).degraded = "port-unreachable";
  return cluster;
}

// The rounds that probed, and that waited for every port.
int patient_rounds(const Cluster& cluster) {
  std::map<int, bool> benched;
  run_check(cluster, [&](int /*from*/, int /*to*/, const Message& message) {
    if (!message.card) return;
    benched[message.round] |=
        std::ranges::any_of(message.card->ports, [](auto port) { return port.bench != Bench::none; });
  });
  return static_cast<int>(std::ranges::count_if(benched, [](auto round) { return !round.second; }));
}

TEST(Bench, ANewlyDeadRailIsWaitedOutTwiceEvenInAStep) {
  const simulator::Run run = run_check(in_a_step(with_dead_rail()));
  EXPECT_EQ(digest(run.enacted.at(0)), "corrected warning:port-unreachable[2]");
  EXPECT_EQ(run.rounds, (Rounds{Purpose::probe, Purpose::retest, Purpose::settle}));
  EXPECT_GT(run.last_answer(), 3 * one_patient_wait) << "of simulated time";
  EXPECT_LT(run.last_answer(), 3s) << "of simulated time";
}

TEST(Bench, AHealthyRailThatPausesForAThirdOfASecondIsKept) {
  Cluster cluster = in_a_step(healthy(4, 2));
  cluster.nodes[1].episodes.push_back({0, Ailment::dead, {0s, 300ms}});
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(Bench, ARailWhoseAddressResolvesSlowlyIsStillWaitedFor) {
  Cluster cluster = in_a_step(healthy(4, 2, Fabric::roce));
  cluster.nodes[1].cable_on(0).resolves_in = 900ms;
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(Bench, ThePrologMarksARailOnlyAfterTwoPatientRounds) {
  EXPECT_EQ(proved(verdict_on(with_dead_rail()), Loss::rail), RankSet::of(2));
  EXPECT_EQ(patient_rounds(with_dead_rail()), 2);
}

TEST(Bench, AKnownDeadRailIsNotProvedAnew) {
  const simulator::Run run = run_check(with_known_dead_rail());
  EXPECT_EQ(run.rounds, (Rounds{Purpose::probe, Purpose::settle}));
  EXPECT_LT(run.last_answer(), one_patient_wait / 2) << "of simulated time";
  EXPECT_EQ(digest(run.enacted.at(0)), "corrected warning:port-unreachable[2] note:rail-left-out[0-1,3]");
  EXPECT_EQ(run.enacted.at(0).nodes, verdict_on(with_dead_rail()).nodes);
}

TEST(Bench, NorIsOneThatIsDown) {
  Cluster cluster = healthy(4, 4);
  cluster.remember_ports();
  cluster.nodes[2].port_on(1).state = PortState::down;
  cluster.nodes[2].port_on(1).degraded = "link-down";
  const simulator::Run run = run_check(cluster);
  EXPECT_EQ(run.rounds, (Rounds{Purpose::probe, Purpose::settle}));
  EXPECT_EQ(run.enacted.at(0).outcome, Outcome::corrected);
}

TEST(Bench, KnownDeadRailsThatLeaveNoneInCommonRefuseTheJob) {
  Cluster cluster = healthy(12, 2);
  cluster.remember_ports();
  cluster.nodes[3].cable_on(0).dead = cluster.nodes[7].cable_on(1).dead = true;
  const std::string when_new = checked(cluster);
  EXPECT_THAT(when_new, testing::StartsWith("failed error:pair-unreachable[3,7]"));
  cluster.nodes[3].port_on(0).degraded = cluster.nodes[7].port_on(1).degraded = "port-unreachable";
  EXPECT_EQ(checked(cluster), when_new);
}

TEST(Bench, ARailThatIsKnownDeadOnEveryNodeIsLeftOutAndNotRemembered) {
  Cluster cluster = healthy(2, 2);
  for (Node& node : cluster.nodes) node.cable_on(1).dead = true;
  const Verdict when_new = verdict_on(cluster);
  EXPECT_EQ(when_new.choice.value().silent_rails, std::vector{1});
  for (Node& node : cluster.nodes) node.port_on(1).degraded = "port-unreachable";
  const Verdict known = verdict_on(cluster);
  EXPECT_EQ(known.outcome, Outcome::corrected);
  EXPECT_EQ(known.nodes, when_new.nodes);
  EXPECT_TRUE(known.choice.value().silent_rails.empty());
}

TEST(Bench, ARepairedRailIsUsedAtOnce) {
  Cluster cluster = with_known_dead_rail();
  cluster.nodes[2].cable_on(1).dead = false;
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(Bench, ARepairedRailIsFoundWhereEachNodeIsCabledInItsOwnOrder) {
  Cluster cluster = healthy(6, 4);
  cluster.shuffle_cables();
  cluster.remember_ports();
  cluster.nodes[2].port_on(1).degraded = "port-unreachable";
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(Bench, ARailThatStillLosesLargePacketsIsNotTakenForRepaired) {
  Cluster cluster = healthy(4, 2);
  cluster.remember_ports();
  cluster.nodes[2].cable_on(1).drops_large = true;
  cluster.nodes[2].port_on(1).degraded = "large-packets-lost";
  EXPECT_EQ(run_check(cluster).rounds, (Rounds{Purpose::probe, Purpose::settle}));
}

TEST(Bench, MarksOnBothEndsOfOneRailAccountForNoOther) {
  Cluster cluster = healthy(4, 3, Fabric::roce);
  cluster.remember_ports();
  for (Node& node : cluster.nodes) {
    node.cable_on(1).dead = true;
    node.port_on(1).degraded = "port-unreachable";
  }
  cluster.nodes[2].cable_on(2).resolves_in = 600ms;
  EXPECT_THAT(verdict_on(cluster).nodes.at(0).value.usable, testing::SizeIs(2));

  cluster.nodes[2].cable_on(2).dead = true;
  EXPECT_GT(patient_rounds(cluster), 0);
}

TEST(Bench, ANewFaultBesideAKnownOneIsFound) {
  Cluster cluster = healthy(6, 4);
  cluster.remember_ports();
  cluster.nodes[2].cable_on(1).dead = true;
  cluster.nodes[2].port_on(1).degraded = "port-unreachable";
  cluster.nodes[4].cable_on(3).dead = true;
  EXPECT_TRUE(proved(verdict_on(cluster), Loss::rail).has(4));
  for (Cable& cable : cluster.nodes[4].cables) cable.dead = true;
  EXPECT_EQ(proved(verdict_on(cluster)), RankSet::of(4));
}

TEST(Bench, ALossThatWouldRefuseTheJobIsWaitedOut) {
  Cluster cluster = in_a_step(healthy(4, 2));
  for (Node& node : cluster.nodes) node.profile.expect = {Fabric::ib, 2};
  cluster.nodes[1].episodes.push_back({0, Ailment::dead, {0s, 600ms}});
  EXPECT_EQ(checked(cluster), "ok");
  cluster.nodes[1].episodes.back().span = {};
  EXPECT_EQ(verdict_on(cluster).outcome, Outcome::failed);
}

TEST(Bench, NobodyIsBenchedWhereTheSiteDrainsForALostRail) {
  Cluster cluster = with_known_dead_rail();
  cluster.job.policy.on_degraded = OnDegraded::drain;
  EXPECT_EQ(proved(verdict_on(cluster), Loss::rail), RankSet::of(2));
  EXPECT_EQ(patient_rounds(cluster), 2);
}

}  // namespace
}  // namespace fabric_check::simulator
