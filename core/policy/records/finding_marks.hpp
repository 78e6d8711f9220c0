// The marks that show a node's standing findings, and where their ports are.
#pragma once

#include "core/model/history.hpp"

namespace fabric_check {

// For the findings that the `ruled` marks do not show already, the gravest first.
Marks finding_marks(const History& history, const Marks& ruled);

// The node's rails, and the switch port of each port that the marks name. Nothing if they name none.
Marks place_marks(const History& history, const Marks& marks);

// It keeps what the record knows better.
History with_marked_finding(History history, const Mark& mark);

Loss loss_shown_by(const Mark& finding);

// The label of each rail's port, by the rail's number. It may be empty.
std::vector<std::string> rails_in(const Marks& marks);

bool is_relinked(const Marks& marks, const std::string& port);

// Empty if it is not known.
std::string switch_port_in(const Marks& marks, std::string_view port);

}  // namespace fabric_check
