// A job waits for a silent node once. Its later steps on this node go ahead without that one.
#pragma once

#include "core/step/step_orders.hpp"

namespace fabric_check {

// `hosts` are the step's nodes. Neither the result nor the note has this node in it.
RankSet known_silent_nodes(const StepFacts& step, const Hosts& hosts, const std::optional<PlacedResult>& earlier);
void note_silent_nodes(const StepFacts& step, const Hosts& hosts, const Verdict& verdict);

}  // namespace fabric_check
