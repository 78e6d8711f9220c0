// Each port's network and role, in words.
#pragma once

#include "core/model/verdict.hpp"
#include "core/model/view.hpp"

namespace fabric_check {

std::vector<PortStatus> describe_ports(const NodeView& node, const Choice& choice);

// It is one of the job's rails, and an earlier job has waited in vain for its first echo.
bool is_unused_rail(const NodeView& node, const PortView& port, const Choice& choice);

}  // namespace fabric_check
