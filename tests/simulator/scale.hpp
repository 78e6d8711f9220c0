// What a check costs on nodes with eight isolated rails, cabled in shuffled order.
#pragma once

#include <cstddef>

#include "core/base/system/clock.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check::simulator {

struct Cost {
  Outcome outcome = Outcome::unknown;  // The worst that any node ended with.
  Duration time{};                     // Until the last node has the verdict.
  std::size_t messages = 0;            // The most that any one node sent and received.
  std::size_t bytes = 0;
};

// With `corrects`, a step finds that one node has lost a rail, and each node then needs a list of ports of its own.
Cost cost_of_check(int nodes, Duration message_cost, bool corrects);

// `test` in a healthy job, over srun's streams. The time is that of its checks, without starting their steps.
struct TestCost {
  Outcome outcome = Outcome::unknown;
  int steps = 0;
  Duration time{};
  std::size_t bytes_in = 0;   // From the nodes to srun.
  std::size_t bytes_out = 0;  // From srun to the nodes, each of which gets all.
};

TestCost cost_of_test(int nodes, Duration message_cost);

}  // namespace fabric_check::simulator
