// Works out from a check's findings which rails are lost, by position.
#pragma once

#include "core/decide/networks/views.hpp"

namespace fabric_check {

// Sets the choice's lost and silent rails, and whether its rails are apart.
void note_lost_rails(const RoundView& view, const Grouped<Finding>& findings, Choice& choice);

// The ports that a node would have to give up for all nodes to have the same number. `working` has the labels of the
// node's working ports.
std::vector<std::string> on_lost_rails(const NodeView& node, const std::vector<std::string>& working,
                                       const Choice& choice);

// Returns `working`, in order. On a fabric that needs equal counts, the ports on lost rails are removed.
std::vector<std::string> usable_ports(const NodeView& node, std::vector<std::string> working, const Choice& choice);

}  // namespace fabric_check
