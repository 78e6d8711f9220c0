#include "core/decide/blame.hpp"
#include "core/decide/decision.hpp"
#include "core/decide/networks/job_network.hpp"
#include "core/decide/topology.hpp"
#include "core/model/memlock.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

Fabric fabric_for(const std::vector<Profile>& nodes) {
  Grouped<Profile> profiles;
  for (int rank = 0; rank < std::ssize(nodes); ++rank) add_to(profiles, nodes[rank], RankSet::of(rank));
  return choose_network(profiles).fabric;
}

const PortFacts ib_up{.fabric = Fabric::ib, .rate_gbps = 100, .network = "ib"};
const PortFacts ib_down{.fabric = Fabric::ib, .state = PortState::down, .network = "ib"};
const PortFacts roce_slow{.fabric = Fabric::roce, .rate_gbps = 25, .network = "roce"};
const PortFacts roce_fast{.fabric = Fabric::roce, .rate_gbps = 400, .network = "roce"};

TEST(FabricChoice, InfiniBandUnlessEthernetRailsAreFourTimesAsWide) {
  const PortFacts roce_storage{.fabric = Fabric::roce, .rate_gbps = 399, .network = "roce"};
  EXPECT_EQ(fabric_for({{.ports = {ib_up, roce_storage}}, {.ports = {ib_up, roce_storage}}}), Fabric::ib);
  EXPECT_EQ(fabric_for({{}, {}}), Fabric::tcp);
  EXPECT_EQ(fabric_for({{.ports = {ib_up, roce_slow}}, {.ports = {ib_up, roce_slow}}}), Fabric::ib);
  EXPECT_EQ(fabric_for({{.ports = {ib_up, roce_fast}}, {.ports = {ib_up, roce_fast}}}), Fabric::roce);
  EXPECT_EQ(fabric_for({{.ports = {ib_up, roce_slow}}, {.ports = {roce_slow}}}), Fabric::roce);
  EXPECT_EQ(fabric_for({{.ports = {ib_up}}, {.ports = {roce_slow}}}), Fabric::tcp);
}

TEST(FabricChoice, CardWithoutALinkCountsIfHalfOfTheNodesHaveOne) {
  EXPECT_EQ(fabric_for({{.ports = {ib_up}}, {.ports = {ib_down}}}), Fabric::ib);
  EXPECT_EQ(fabric_for({{.ports = {ib_up}}, {.ports = {ib_down}}, {.ports = {ib_down}}}), Fabric::tcp);
}

TEST(FabricChoice, BrokenNodeDoesNotMoveTheJobToASlowerKind) {
  PortFacts ib_gone = ib_down;
  ib_gone.passed_before = true;
  const Profile passed{.ports = {roce_slow}, .missing = {ib_gone}};
  EXPECT_EQ(fabric_for({passed, passed}), Fabric::ib);
  const Profile expected{{.expect = Expectation{Fabric::ib}}, {ib_down, roce_fast}};
  EXPECT_EQ(fabric_for({expected, expected}), Fabric::ib);
}

TEST(FabricChoice, IgnoredAndManagementPortsDoNotWin) {
  Profile node{.ports = {ib_up, roce_fast}};
  node.ports[1].use = PortUse::default_route;
  EXPECT_EQ(fabric_for({node, node}), Fabric::ib);
  node.ports = {ib_up};
  node.ports[0].ignored = true;
  EXPECT_EQ(fabric_for({node, node}), Fabric::tcp);
}

// All pairs are tried, and those with a dead end fail.
std::string culprits_among(int nodes, const char* dead_ranks, int incredible = -1) {
  const RankSet dead = *RankSet::parse(dead_ranks);
  std::vector<Meeting> meetings;
  for (int pair = 0; pair < nodes * nodes; ++pair) {
    const int node = pair / nodes;
    const int partner = pair % nodes;
    if (node != partner) meetings.push_back({node, partner, !dead.has(node) && !dead.has(partner)});
  }
  RankSet culprits;
  for (const auto& [node, partners] : assign_blame(meetings, [&](int node) { return node != incredible; }).culprits) {
    culprits.insert(node);
  }
  return culprits.text();
}

TEST(Blame, TakesTwoCredibleWitnessesThatPassWithOthers) {
  EXPECT_EQ(culprits_among(3, ""), "");
  EXPECT_EQ(culprits_among(3, "1"), "1");
  EXPECT_EQ(culprits_among(3, "1", 2), "");
  EXPECT_EQ(culprits_among(2, "1"), "");
}

TEST(Blame, EndsWhereMostNodesFail) {
  EXPECT_EQ(culprits_among(6, "0-2"), "0-2");
  EXPECT_EQ(culprits_among(6, "0-3"), "");
}

// A round of four nodes with one port each, in which n3 is dead or resets a connection.
Round round_with(Purpose purpose, bool dead, bool resets) {
  Round round{.plan = {.purpose = purpose, .nodes = RankSet::all(4), .choice = Choice{Fabric::ib}}};
  add_to(round.summary.profiles, Profile{.ports = {ib_up}}, round.plan.nodes);
  for (int rank = 0; rank < 4; ++rank) {
    int slot = 0;
    for (const int target : Topology{round.plan, 0}.targets(rank)) {
      const EndResult end{.probed = 1, .lost = dead && (rank == 3 || target == 3) ? 1U : 0U};
      add_to(round.summary.edges, {slot++, Fabric::ib, end, end, false, 31, resets && target == 3 ? 1 : 0},
             RankSet::of(rank));
    }
  }
  return round;
}

std::string decision_on(const std::vector<Round>& rounds, bool time_left) {
  const auto next = decide(make_cluster(4, 1).job, rounds, time_left ? TimeLeft::ample : TimeLeft::none);
  const auto* round = std::get_if<NextRound>(&next);
  return round == nullptr ? digest(std::get<Verdict>(next)) : std::string{name_of(round->plan.purpose)};
}

TEST(SeenTwice, LossSeenOnceIsRetestedOrElseUnknown) {
  const Round lossy = round_with(Purpose::probe, true, false);
  EXPECT_EQ(decision_on({lossy}, true), "retest");
  EXPECT_EQ(decision_on({lossy}, false), "unknown warning:check-incomplete[0-3]");
  EXPECT_EQ(decision_on({lossy, round_with(Purpose::retest, false, false)}, true), "settle");
  EXPECT_EQ(decision_on({lossy, round_with(Purpose::retest, true, false)}, true),
            "failed error:port-unreachable[3] drain:unless-shared[3]");
}

TEST(SeenTwice, ResetConnectionDoesNotConfirmALostPing) {
  const std::vector rounds{round_with(Purpose::probe, false, true), round_with(Purpose::retest, true, false)};
  EXPECT_EQ(decision_on(rounds, true), "retest");
  EXPECT_EQ(decision_on(rounds, false), "unknown warning:check-incomplete[0-3]");
}

TEST(Memlock, TaskGetsThePropagatedLimitWithinTheHardOne) {
  constexpr std::uint64_t unlimited = UINT64_MAX;
  EXPECT_EQ(memlock_for_task(unlimited, unlimited, ""), Memlock{});
  EXPECT_EQ(memlock_for_task(unlimited, unlimited, "8388608").task, 8U << 20);
  EXPECT_EQ(memlock_for_task(unlimited, unlimited, "U65536").task, 64U << 10);
  EXPECT_EQ(memlock_for_task(1024, 4096, "8192").task, 4096U);
  EXPECT_EQ(memlock_for_task(1024, 4096, "U8192").task, 1024U);
  EXPECT_EQ(memlock_for_task(1024, 4096, "lots").task, 1024U);
}

TEST(Memlock, IsJudgedBySize) {
  Cluster cluster = healthy(2, 1);
  Memlock& memlock = cluster.nodes[1].profile.memlock;
  memlock = {64 << 20, 64 << 20};
  EXPECT_EQ(checked(cluster), "ok");
  memlock = {8 << 20, 8 << 20};
  EXPECT_EQ(checked(cluster), "failed error:memlock-low[1]");
  memlock = {8 << 20, 64 << 20};
  EXPECT_EQ(checked(cluster), "corrected warning:memlock-repaired[1]");
}

}  // namespace
}  // namespace fabric_check::simulator
