// `full` on a node that has no partner: each card writes to itself.
#pragma once

#include "core/exchange/machine.hpp"

namespace fabric_check {

// `verdict` is that of the node's own check, under no policy. It blocks for a few seconds.
Verdict with_loopback(Verdict verdict, Machine& machine, const std::string& node);

}  // namespace fabric_check
