// A drain takes the same fault of the same port, twice. Here the first round is over by 0.9 s, and the second begins
// after 1.5 s.
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

constexpr Span first_round{0s, 1200ms};
constexpr Span second_round{1300ms, 3500ms};
constexpr Span from_second_round{1300ms};

std::string accused(const Cluster& cluster) { return proved(verdict_on(cluster)).text(); }

Cluster with_history(int nodes, int rails) {
  Cluster cluster = healthy(nodes, rails);
  cluster.remember_ports();
  return cluster;
}

TEST(Confirmation, TheSameFaultOfTheSamePortTwiceIsAFault) {
  for (const Ailment ailment : {Ailment::dead, Ailment::drops_large, Ailment::down, Ailment::vanished}) {
    Cluster cluster = with_history(4, 1);
    cluster.nodes[2].episodes = {{0, ailment, {0s, 3500ms}}};
    EXPECT_EQ(accused(cluster), "2") << name_of(ailment);
    cluster.nodes[2].episodes = {{0, ailment, {0s, 900ms}}};
    EXPECT_EQ(checked(cluster), "ok") << name_of(ailment);
  }
}

TEST(Confirmation, ALossOnAnotherPortIsNoFirstSighting) {
  Cluster cluster = with_history(4, 2);
  for (Node& node : cluster.nodes) node.profile.expect = Expectation{Fabric::ib, 2};
  cluster.nodes[2].episodes = {{0, Ailment::dead, first_round}, {1, Ailment::dead, second_round}};
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(Confirmation, APartnersLossIsNoFirstSighting) {
  Cluster cluster = with_history(4, 1);
  cluster.nodes[1].episodes = {{0, Ailment::dead, first_round}};
  cluster.nodes[2].episodes = {{0, Ailment::dead, second_round}};
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(Confirmation, AnotherFaultOfThePortIsNoFirstSighting) {
  Cluster cluster = with_history(4, 1);
  cluster.nodes[2].episodes = {{0, Ailment::drops_large, first_round}, {0, Ailment::dead, second_round}};
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(Confirmation, AnotherMissingPortIsNoFirstSighting) {
  Cluster cluster = with_history(4, 2);
  for (Node& node : cluster.nodes) node.profile.expect = Expectation{Fabric::ib, 2};
  cluster.nodes[2].episodes = {{0, Ailment::vanished, first_round}, {1, Ailment::vanished, {1200ms, 2500ms}}};
  EXPECT_EQ(checked(cluster), "ok");
  cluster.nodes[2].episodes = {{1, Ailment::vanished}};
  EXPECT_EQ(accused(cluster), "2");
}

TEST(Confirmation, AFaultThatTheRetestFindsFirstTakesAThirdRoundButOnlyForADrain) {
  Cluster cluster = with_history(4, 1);
  cluster.nodes[1].episodes = {{0, Ailment::dead, first_round}};
  cluster.nodes[2].episodes = {{0, Ailment::dead, from_second_round}};
  EXPECT_EQ(checked(cluster), "failed error:port-unreachable[2] drain:unless-shared[2]");
  EXPECT_EQ(run_check(cluster).rounds.size(), 3U);
  cluster.job.may_drain = false;
  EXPECT_EQ(checked(cluster), "failed error:port-unreachable[2]");
  EXPECT_EQ(run_check(cluster).rounds.size(), 2U);
}

TEST(Confirmation, TwoOutagesThatEachCatchOnlyTheSlowestNodeAreNoFault) {
  Cluster cluster = with_history(4, 1);
  cluster.nodes[2].cable_on(0).resolves_in = 400ms;
  cluster.outages = {{200ms, 2000ms}};
  const Duration retest = run_check(cluster).looks.at(0).at(1).begin;
  cluster.outages.push_back({retest + 200ms, retest + 3000ms});
  // A further round finds the fabric back.
  EXPECT_EQ(checked(cluster), "ok");
  cluster.outages.clear();
  cluster.nodes[2].cable_on(0).dead = true;
  EXPECT_EQ(accused(cluster), "2");
}

TEST(Confirmation, AThirdRoundThatIsCutShortTakesNoRefusalBack) {
  for (Duration timeout = 5500ms; timeout < 9s; timeout += 100ms) {
    Cluster cluster = with_history(4, 1);
    cluster.timing.timeout = timeout;
    cluster.nodes[1].episodes = {{0, Ailment::dead, first_round}};
    cluster.nodes[2].episodes = {{0, Ailment::dead, from_second_round}};
    EXPECT_EQ(verdict_on(cluster).outcome, Outcome::failed) << timeout.count();
  }
}

TEST(Confirmation, AnEarlierJobsSightingCountsOnlyForItsPort) {
  Cluster cluster = with_history(4, 1);
  cluster.nodes[2].cable_on(0).dead = true;
  for (const auto& [port, counts] : {std::pair{"mlx5_0:1", true}, {"mlx5_1:1", false}, {"", false}}) {
    cluster.nodes[2].profile.earlier_faults = {{"port-unreachable", port}};
    EXPECT_EQ(verdict_on(cluster).sightings.at(0).value.second_check, counts) << port;
  }
}

}  // namespace
}  // namespace fabric_check::simulator
