// Asks the controller what the rulings on one check need, the cheapest first, and drains where they say so.
#pragma once

#include "core/policy/action_log.hpp"
#include "core/policy/controller.hpp"
#include "core/policy/drains/switch_review.hpp"

namespace fabric_check {

struct Hearing {
  Config config;
  Hosts hosts;
  Grouped<Sighting> sightings;
  SwitchFindings switches;
  std::optional<std::uint32_t> job;
  bool is_test = false;
  std::int64_t time = 0;  // Seconds since the epoch.
  bool is_beside_job = false;
};

// Those that need no call to the controller. The others say what they need.
Grouped<Ruling> first_rulings(const Hearing& hearing);

// The rulings go to `actions`. It gives up on the lock at the deadline.
void rule_and_drain(const Hearing& hearing, Controller& controller, ActionLog& actions, Time lock_deadline);

}  // namespace fabric_check
