// `full` on a node that has no partner: each card writes to itself.
#pragma once

#include "core/exchange/machine.hpp"

namespace fabric_check {

// `verdict` comes from the node's own check, before any policy is applied. The call blocks for a few seconds.
Verdict with_loopback(Verdict verdict, Machine& machine, const std::string& node);

}  // namespace fabric_check
