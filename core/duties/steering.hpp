// What a node does for the queue after its check: it goes last while it is sick, and wakes jobs once it is well.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// Whether the node is to go last. Nothing if its Weight need not be looked at.
std::optional<bool> goes_last_if_due(const Duty& duty, const History& history);

// The check must be in the history already. A node that has refused no job makes no call.
void wake_waiting_jobs(const Duty& duty, const NodeCheck& check, const History& history);

}  // namespace fabric_check
