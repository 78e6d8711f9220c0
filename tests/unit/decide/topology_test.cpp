#include "core/decide/topology.hpp"

#include <gtest/gtest.h>

#include <map>
#include <set>

namespace fabric_check {
namespace {

// Ordered: the prober, then its target.
std::multiset<std::pair<int, int>> probes_of(const Plan& plan) {
  std::multiset<std::pair<int, int>> probes;
  for (const int rank : plan.nodes.list()) {
    for (const int target : Topology{plan, 0}.targets(rank)) probes.emplace(rank, target);
  }
  return probes;
}

TEST(Topology, AllPairsUpToEightNodes) {
  for (int nodes = 2; nodes <= 9; ++nodes) {
    std::set<std::pair<int, int>> pairs;
    for (const auto& [from, to] : probes_of({.nodes = RankSet::all(nodes)})) pairs.insert(std::minmax(from, to));
    EXPECT_EQ(std::ssize(pairs) == nodes * (nodes - 1) / 2, nodes <= 8) << nodes;
    EXPECT_EQ(coverage_of(nodes, {}).starts_with("all pairs"), nodes <= 8) << nodes;
  }
}

TEST(Topology, TournamentMeetsEveryPairOnceFromEachEnd) {
  for (int nodes = 2; nodes <= max_full_nodes; ++nodes) {
    std::multiset<std::pair<int, int>> met;
    for (int pairing = 0; pairing < full_rounds(nodes); ++pairing) {
      met.merge(probes_of({.purpose = Purpose::measure, .nodes = RankSet::all(nodes), .pairing = pairing}));
    }
    for (int pair = 0; pair < nodes * nodes; ++pair) {
      ASSERT_EQ(met.count({pair / nodes, pair % nodes}), pair / nodes == pair % nodes ? 0U : 1U) << nodes;
    }
  }
  EXPECT_EQ(coverage_of(65, {.full = true}), "63 partners for each of 65 nodes");
}

TEST(Topology, ASweepGivesEachNodeANeighbourAndADistantPartner) {
  for (int nodes = 3; nodes <= max_full_nodes; ++nodes) {
    std::map<int, std::set<int>> distances;
    for (int pairing = 0; pairing < 3 * brief_rounds; ++pairing) {
      const auto met =
          probes_of({.purpose = Purpose::measure, .nodes = RankSet::all(nodes), .pairing = pairing, .is_brief = true});
      ASSERT_GE(std::ssize(met), pairing < brief_rounds ? nodes / 2 * 2 : nodes / 4 * 4) << nodes;
      for (const auto& [from, to] : met) {
        ASSERT_EQ(met.count({to, from}), 1U) << nodes;
        if (pairing < brief_rounds) distances[from].insert(from - to);
      }
    }
    for (int node = 0; node < nodes; ++node) {
      ASSERT_GE(distances[node].size(), 2U) << node << " of " << nodes;
      const auto is_far = [&](int distance) { return std::abs(distance) >= nodes / 4; };
      if (nodes % 2 == 0) {
        EXPECT_TRUE(distances[node].contains(node % 2 == 0 ? -1 : 1));
        EXPECT_TRUE(std::ranges::any_of(distances[node], is_far));
      }
    }
  }
}

TEST(Topology, EveryNodeIsProbedByAFewThatItKnowsOf) {
  for (const Purpose purpose : {Purpose::probe, Purpose::retest}) {
    for (const char* ranks : {"0-1", "0-7", "0-8", "0-2,5,9-30", "0-599"}) {
      const Plan plan{purpose, *RankSet::parse(ranks)};
      std::map<int, std::set<int>> probers;
      for (const auto& [from, to] : probes_of(plan)) probers[to].insert(from);
      ASSERT_EQ(std::ssize(probers), plan.nodes.size());
      for (const auto& [rank, expected] : probers) {
        const std::vector<int> known = Topology{plan, 0}.probers(rank);
        EXPECT_EQ(std::set(known.begin(), known.end()), expected) << ranks;
        EXPECT_FALSE(expected.contains(rank));
        EXPECT_LE(known.size(), 15U);
      }
    }
  }
}

TEST(Topology, TreeReachesEveryNodeOnceFromEitherLeader) {
  for (const int leader : {0, 1}) {
    const Plan plan{.nodes = *RankSet::parse("0-99,200-999")};
    const Topology tree{plan, leader};
    EXPECT_EQ(tree.parent(leader), std::nullopt);
    std::vector<int> reached{leader};
    for (std::size_t next = 0; next < reached.size() && next < 1000; ++next) {
      for (const int child : tree.children(reached[next])) {
        EXPECT_EQ(tree.parent(child), reached[next]);
        reached.push_back(child);
      }
    }
    std::sort(reached.begin(), reached.end());
    EXPECT_EQ(reached, plan.nodes.list());
  }
}

}  // namespace
}  // namespace fabric_check
