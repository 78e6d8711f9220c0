// A node that comes after the verdict.
#pragma once

#include "core/exchange/machine.hpp"
#include "core/exchange/message.hpp"

namespace fabric_check {

// What the leader tells the nodes that it has given up on, so that they wait for nobody. Its plan has the others.
Message farewell_of(const Verdict& verdict, int leader, int nodes);

// No echo tells the node which of its ports work. It leaves out those that the others all leave out.
Settlement settle_late(const Verdict& verdict, Machine& machine);

}  // namespace fabric_check
