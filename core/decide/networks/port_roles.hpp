// Each port's network and role, in words.
#pragma once

#include "core/model/verdict.hpp"
#include "core/model/view.hpp"

namespace fabric_check {

std::vector<PortStatus> describe_ports(const NodeView& node, const Choice& choice);

}  // namespace fabric_check
