// Which rails a check's findings speak against, by their positions.
#pragma once

#include "core/decide/networks/views.hpp"

namespace fabric_check {

// Sets the choice's lost and silent rails.
void note_lost_rails(const RoundView& view, const Grouped<Finding>& findings, Choice& choice);

// The labels of a node's working ports, in order, without those that the choice leaves out.
std::vector<std::string> without_lost_rails(const NodeView& node, std::vector<std::string> working,
                                            const Choice& choice);

}  // namespace fabric_check
