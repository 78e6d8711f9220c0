// A seeded cluster, and all that goes wrong with it in one month. Times are seconds from the start of that month.
#pragma once

#include <vector>

#include "core/model/config.hpp"

namespace fabric_check::simulator {

inline constexpr std::int64_t minute = 60;
inline constexpr std::int64_t hour = 60 * minute;
inline constexpr std::int64_t day = 24 * hour;
inline constexpr std::int64_t month = 30 * day;

struct Period {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] bool has(std::int64_t time) const { return begin <= time && time < end; }
};

// The gravest last.
enum class Harm {
  none,
  cut_off,     // The port reaches only those of its own leaf.
  small_only,  // It loses large packets.
  silent,      // It is Active, and passes nothing.
  init,
  down,
  uncabled,  // Down, and with no address.
  gone,
};

enum class Cause { node, leaf, subnet_manager, whole_rail, maintenance, boot };

// What one cause does to one node's ports.
struct Spell {
  Period period;
  Harm harm = Harm::none;
  Cause cause = Cause::node;
  std::optional<int> rail;  // Absent: all.
};

struct Restart {
  std::int64_t off = 0;
  std::int64_t booted = 0;
  std::int64_t slurmd_starts = 0;
};

struct CardSwap {
  std::int64_t time = 0;
  int rail = 0;
  bool other_slot = false;
};

struct StagedNode {
  std::vector<Spell> spells;
  std::vector<Restart> restarts;  // They do not overlap.
  std::vector<CardSwap> swaps;
  std::vector<Period> maintenance;
  std::vector<Period> read_only;
  std::vector<Period> clock_ahead;    // By a day.
  std::vector<Period> reboot_wanted;  // By `scontrol reboot ASAP`. A restart follows.
  std::vector<std::int64_t> history_lost;
  std::vector<std::int64_t> resumed_by_hand;  // If it is drained then.

  // The gravest spell that the port is under. Null if it works.
  [[nodiscard]] const Spell* spell_on(int rail, std::int64_t time) const;
  [[nodiscard]] std::vector<std::int64_t> moments_of_change() const;
};

struct Staging {
  std::uint64_t seed = 0;
  int rails = 1;
  int leaf_size = 4;
  Fabric fabric = Fabric::ib;
  bool has_topology = false;
  bool stateless = false;  // Its nodes lose their histories at each boot.
  bool may_test = false;
  double load = 0.75;  // The share of its nodes that the queue keeps busy.
  Config config;
  std::vector<StagedNode> nodes;

  [[nodiscard]] int size() const { return static_cast<int>(nodes.size()); }
  [[nodiscard]] std::string leaf_of(int node) const { return "leaf" + std::to_string(node / leaf_size); }
  [[nodiscard]] std::string description() const;
};

bool is_within(const std::vector<Period>& periods, std::int64_t time);

// With no `nodes`, the seed picks 8 to 2,000 of them.
Staging stage_month(std::uint64_t seed, std::optional<int> nodes);

// A full cluster with no settings, whose faults are as rare as published ones. docs/performance.md has the rates.
Staging stage_usual_month(std::uint64_t seed, int nodes);

}  // namespace fabric_check::simulator
