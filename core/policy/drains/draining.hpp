// Rules on the sightings of one check, and drains nodes where the rulings say so. Asks the controller only for the
// facts that the rulings need, the cheapest first.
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
  bool is_test = false;
  std::int64_t time = 0;  // Seconds since the epoch.
  bool is_beside_job = false;
};

// The rulings before any call to the controller. A ruling that is not final says what it needs.
Grouped<Ruling> first_rulings(const Hearing& hearing);

// Stores the rulings in `actions`. Stops waiting for the drain lock at `lock_deadline`.
void rule_and_drain(const Hearing& hearing, Controller& controller, ActionLog& actions, Time lock_deadline);

}  // namespace fabric_check
