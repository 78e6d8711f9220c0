// Which rails a check's findings speak against, by their positions.
#pragma once

#include "core/decide/networks/views.hpp"

namespace fabric_check {

// Sets the choice's lost and silent rails, and whether its rails are apart.
void note_lost_rails(const RoundView& view, const Grouped<Finding>& findings, Choice& choice);

// `working` has the labels of a node's working ports. It would have to give up these for all nodes to have as many.
std::vector<std::string> on_lost_rails(const NodeView& node, const std::vector<std::string>& working,
                                       const Choice& choice);

// All of them, in order, unless the fabric needs equal counts.
std::vector<std::string> usable_ports(const NodeView& node, std::vector<std::string> working, const Choice& choice);

}  // namespace fabric_check
