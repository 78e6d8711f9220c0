// What a node does for the queue after its check: it goes last while it is sick, and wakes jobs once it is well.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// The check must be in the history already. A node that is well, and has refused no job, makes no call.
void steer_queue(const Duty& duty, const NodeCheck& check, const History& history);

}  // namespace fabric_check
