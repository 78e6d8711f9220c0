// A month of faults at the rates of real clusters.
#include <cmath>

#include "tests/simulator/fleet/staging.hpp"
#include "tests/simulator/random.hpp"

namespace fabric_check::simulator {
namespace {

// In a month.
constexpr double node_faults = 59.0 / 400 / (348.0 / 30);
constexpr double leaf_faults = 0.00051;
constexpr double manager_outages = 1.0 / 6;

constexpr std::int64_t mean_repair = 5 * day;
constexpr std::int64_t mean_leaf_repair = 8 * hour;
constexpr std::int64_t mean_outage = hour;

// It ends within the month, so that the month holds all of its cost.
Period draw_period(Random& random, std::int64_t mean) {
  constexpr int steps = 1000;
  const double draw = -std::log((1.0 + random.below(steps)) / steps);
  const std::int64_t length =
      std::min(minute + static_cast<std::int64_t>(draw * static_cast<double>(mean)), month - 2 * day);
  const std::int64_t begin = day + random.below(static_cast<int>(month - 2 * day - length) + 1);
  return {begin, begin + length};
}

// Of 59 faults, 40 were a link that is Down, 11 a bad GID and 8 a lost card.
Harm draw_harm(Random& random) {
  const int draw = random.below(59);
  if (draw < 40) return Harm::down;
  return draw < 51 ? Harm::silent : Harm::gone;
}

}  // namespace

Staging stage_usual_month(std::uint64_t seed, int nodes) {
  Random random{~seed};
  Staging staging{.seed = seed,
                  .rails = 1 << random.below(3),
                  .leaf_size = 16,
                  .has_topology = random.chance(0.7),
                  .may_test = random.chance(0.7),
                  .load = 1};
  staging.nodes.resize(nodes);
  for (StagedNode& node : staging.nodes) {
    if (random.chance(node_faults))
      node.spells.push_back(
          {draw_period(random, mean_repair), draw_harm(random), Cause::node, random.below(staging.rails)});
  }
  for (int first = 0; first < nodes; first += staging.leaf_size) {
    if (!random.chance(leaf_faults * staging.rails)) continue;
    const Spell spell{draw_period(random, mean_leaf_repair), Harm::down, Cause::leaf, random.below(staging.rails)};
    for (int node = first; node < std::min(first + staging.leaf_size, nodes); ++node)
      staging.nodes[node].spells.push_back(spell);
  }
  if (random.chance(manager_outages)) {
    const Spell spell{draw_period(random, mean_outage), Harm::init, Cause::subnet_manager};
    for (StagedNode& node : staging.nodes) node.spells.push_back(spell);
  }
  return staging;
}

}  // namespace fabric_check::simulator
