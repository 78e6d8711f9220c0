// The marks that show a node's standing findings, and where their ports are.
#pragma once

#include "core/model/history.hpp"

namespace fabric_check {

// Marks for the findings that the `ruled` marks do not show already, the most severe first.
Marks finding_marks(const History& history, const Marks& ruled);

// Marks that list the node's rails, and the switch port of each port that `marks` name. Empty if `marks` name no port.
Marks place_marks(const History& history, const Marks& marks);

// Restores the finding that a mark shows. A finding that the record already has is left unchanged.
History with_marked_finding(History history, const Mark& mark);

Loss loss_shown_by(const Mark& finding);

// The label of each rail's port, by the rail's number. The label is empty for a rail with no known port.
std::vector<std::string> rails_in(const Marks& marks);

bool is_relinked(const Marks& marks, const std::string& port);

// Returns an empty string if the switch port is not known.
std::string switch_port_in(const Marks& marks, std::string_view port);

}  // namespace fabric_check
