// Each port's network and role, in words.
#pragma once

#include "core/model/verdict.hpp"
#include "core/model/view.hpp"

namespace fabric_check {

std::vector<PortStatus> describe_ports(const NodeView& node, const Choice& choice);

// Whether the port is one of the job's rails, and is left out because it is remembered as unused.
bool is_unused_rail(const NodeView& node, const PortView& port, const Choice& choice);

}  // namespace fabric_check
