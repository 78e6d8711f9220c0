// What stands, and what does not, when rounds run out of time.
#include <gmock/gmock-matchers.h>

#include "tests/simulator/site.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

// Each look at the node takes longer, until the rounds no longer fit.
TEST(UnderLoad, AFaultThatWasSeenTwiceStandsWhenOtherAddressesCannotBeTried) {
  int cut_short = 0;
  for (Duration inspection = 0s; inspection < 5s; inspection += 250ms) {
    Cluster cluster = make_cluster(4, 1, Fabric::roce);
    cluster.remember_ports();
    cluster.nodes[2].cable_on(0).dead = true;
    cluster.timing.timeout = 10s;
    cluster.nodes[0].inspection_takes = inspection;
    const simulator::Run run = run_check(cluster);
    if (run.enacted.empty() || !digest(run.enacted.at(0)).starts_with("failed error:port-unreachable[2]")) continue;
    EXPECT_EQ(proved(run.enacted.at(0)), RankSet::of(2)) << inspection.count();
    cut_short += run.rounds.size() == 2 ? 1 : 0;
  }
  EXPECT_GT(cut_short, 0);
}

// The second round misses one witness, and so a third is begun, for which another is held up.
TEST(UnderLoad, SoItDoesWhenALaterRoundDoesNotFinish) {
  int cut_short = 0;
  for (Duration stall = 0s; stall < 12s; stall += 250ms) {
    Cluster cluster = make_cluster(5, 1);
    cluster.remember_ports();
    cluster.nodes[2].cable_on(0).dead = true;
    cluster.nodes[4].stall_start = 1500ms;
    cluster.nodes[4].stall_length = 30s;
    cluster.nodes[2].stall_start = 4s + stall;
    cluster.nodes[2].stall_length = 30s;
    const simulator::Run run = run_check(cluster);
    EXPECT_EQ(run.enacted.at(0).outcome, Outcome::failed) << stall.count();
    EXPECT_EQ(proved(run.enacted.at(0)), RankSet::of(2)) << stall.count();
    cut_short += run.enacted.at(0).silent.has(2) ? 1 : 0;
  }
  EXPECT_GT(cut_short, 0);
}

// Its own pings go out during two outages, and its partners are still resolving its address when each round ends.
TEST(UnderLoad, ANodeThatNoPartnerHasFinishedProbingIsNotDrained) {
  for (Duration end = 9s; end < 11s; end += 50ms) {
    Cluster cluster = make_cluster(8, 1);
    cluster.remember_ports();
    cluster.nodes[5].cable_on(0).resolves_in = 19s;
    cluster.outages = {{18ms, 1100ms}, {2s, end}};
    EXPECT_TRUE(run_check(cluster).scheduler.drained().empty()) << end.count();
  }
}

// Its parent is silent throughout, so every round has a gap, and only the second has witnesses to accuse it.
TEST(UnderLoad, ButNotWhenTheNodeIsSeenToPassInIt) {
  int third_rounds = 0;
  for (Duration end = 8s; end < 20s; end += 250ms) {
    Cluster cluster = make_cluster(12, 1);
    cluster.remember_ports();
    cluster.timing.timeout = 30s;
    cluster.nodes[10].start.reset();
    cluster.nodes[11].episodes.push_back({0, Ailment::dead, {0s, end}});
    std::map<int, bool> lost;
    const simulator::Run run = run_check(cluster, [&](int /*from*/, int /*to*/, const Message& message) {
      if (!message.summary) return;
      for (const auto& [edge, ranks] : message.summary->edges) lost[message.round] |= edge.has_loss();
    });
    if (lost.size() < 3 || lost.rbegin()->second) continue;
    ++third_rounds;
    EXPECT_EQ(run.enacted.at(0).outcome, Outcome::unknown) << end.count();
  }
  EXPECT_GT(third_rounds, 0);
}

}  // namespace
}  // namespace fabric_check::simulator
