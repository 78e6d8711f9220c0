// What a node does for the queue after its check: the node goes last while it is faulty, and wakes waiting jobs once it
// is healthy.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// Whether the node is to go last. Returns nothing if its Weight need not be looked at.
std::optional<bool> goes_last_if_due(const Duty& duty, const History& history);

// The check must be in the history already. A node with no waiting jobs makes no call to the controller.
void wake_waiting_jobs(const Duty& duty, const NodeCheck& check, const History& history);

}  // namespace fabric_check
