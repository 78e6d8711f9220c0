// A month of jobs, health checks and tests on a staged cluster, through the real duties of core/duties/.
#pragma once

#include "tests/simulator/fleet/judge.hpp"

namespace fabric_check::simulator {

// It adds to the score. With `log`, it prints all that the nodes log.
void run_month(const Staging& staging, FleetScore& score, bool log = false);

}  // namespace fabric_check::simulator
