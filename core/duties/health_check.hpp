// The health check judges its own node, drains the node for a fault, and resumes the node after a repair.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

Verdict check_health(const Duty& duty);

}  // namespace fabric_check
