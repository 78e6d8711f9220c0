// A staged node at one moment, as the product would find it.
#pragma once

#include "tests/simulator/fleet/staging.hpp"
#include "tests/simulator/made_machine.hpp"
#include "tests/simulator/simulated_node.hpp"

namespace fabric_check::simulator {

// The month begins then, in seconds since the epoch.
inline constexpr std::int64_t month_begins = 1'800'000'000;

struct Hardware {
  MadeMachine machine;
  NodeMoment moment;
};

Hardware hardware_at(const Staging& staging, int node, std::int64_t now);

}  // namespace fabric_check::simulator
