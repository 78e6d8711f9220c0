// A sweep: idle nodes under load, a lot at a time, beginning with those whose last sweep is longest ago.
#pragma once

#include "core/policy/controller.hpp"
#include "core/policy/testing/node_tests.hpp"

namespace fabric_check {

// With three partners, that is as many as one step's streams carry.
inline constexpr std::size_t most_swept_at_once = 61;
// No check begins with less time left than this.
inline constexpr std::chrono::seconds least_sweep_time{15};
// Each change of a reservation ends a cycle of the backfill scheduler, which by default rests 30 s and runs up to 30 s.
inline constexpr std::chrono::seconds pause_for_backfill{60};

struct Sweep {
  Config config;
  Hosts nodes;  // Those that it may take.
  Time end;
  bool reserves = false;  // Each check holds its nodes while it starts.
  std::function<ClusterView()> look;
  // One check of these nodes, under no policy. Nothing: it gave way to a job, or met the end of the time.
  std::function<std::optional<Verdict>(const Hosts&)> check;
  std::function<void(const ClusterView&, const TestResults&)> after_lot = [](const ClusterView& /*cluster*/,
                                                                             const TestResults& /*results*/) {};
};

struct SweepResults {
  TestResults tested;
  Hosts left;  // They were not idle and in service, or there was no time for them.
};

// The controller is only its clock. It takes each node at most once.
SweepResults sweep_nodes(const Sweep& sweep, Controller& clock);

}  // namespace fabric_check
