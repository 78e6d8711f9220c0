// The same month at a site without fabric-check.
#pragma once

#include "tests/simulator/fleet/losses.hpp"

namespace fabric_check::simulator {

// At both, an administrator drains a faulty node some hours after its third failed job, until it is repaired.
enum class OtherSite {
  no_check,
  port_state,  // Every five minutes, a node is drained if any port is not Active, and resumed if all are.
};

void run_other_month(const Staging& staging, OtherSite site, Losses& losses);

}  // namespace fabric_check::simulator
