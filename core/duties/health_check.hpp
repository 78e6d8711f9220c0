// The health check: it judges its own node, drains it for a fault, and brings it back.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

Verdict check_health(const Duty& duty);

}  // namespace fabric_check
