// Handles a node that joins the check after the verdict.
#pragma once

#include "core/exchange/machine.hpp"
#include "core/exchange/message.hpp"

namespace fabric_check {

// The message that the leader sends to the nodes that it gave up on, so that they do not wait for nodes that have
// finished. The plan in the message lists the nodes that were not late.
Message farewell_of(const Verdict& verdict, int leader, int nodes);

// A late node has no echoes to show which of its ports work. So it leaves out the ports that all other nodes left out.
Settlement settle_late(const Verdict& verdict, Machine& machine);

}  // namespace fabric_check
