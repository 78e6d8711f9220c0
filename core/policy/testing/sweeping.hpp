// A sweep tests idle nodes under load, one group at a time. It begins with the nodes whose last sweep was longest ago.
#pragma once

#include "core/policy/controller.hpp"
#include "core/policy/testing/node_tests.hpp"

namespace fabric_check {

// Together with three partners, this is the most nodes that one step's streams can carry.
inline constexpr std::size_t most_swept_at_once = 61;
// No check begins with less time left than this.
inline constexpr std::chrono::seconds least_sweep_time{15};
// Each change of a reservation ends a cycle of the backfill scheduler, which by default rests 30 s and runs up to 30 s.
inline constexpr std::chrono::seconds pause_for_backfill{60};

struct Sweep {
  Config config;
  Hosts nodes;  // The nodes that the sweep may test.
  Time end;
  bool reserves = false;  // Whether each check reserves its nodes while it starts.
  std::function<ClusterView()> look;
  // Runs one check of these nodes, without applying the site's policy. Returns nothing if the check gave way to a job,
  // or ran out of time.
  std::function<std::optional<Verdict>(const Hosts&)> check;
  std::function<void(const ClusterView&, const TestResults&)> after_lot = [](const ClusterView& /*cluster*/,
                                                                             const TestResults& /*results*/) {};
};

struct SweepResults {
  TestResults tested;
  Hosts left;  // The untested nodes: they were not idle and in service, or there was no time for them.
};

// Uses the controller only as a clock. Each node gets at most one result.
SweepResults sweep_nodes(const Sweep& sweep, Controller& clock);

}  // namespace fabric_check
