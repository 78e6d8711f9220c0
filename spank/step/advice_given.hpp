// A job hears of a slow setting once, however many steps it has.
#pragma once

#include "core/step/step_orders.hpp"

namespace fabric_check {

// Every node notes what this step says, since any of them may speak for the next.
void drop_advice_already_given(const StepFacts& step, Verdict& verdict);

// Leaves out what this node has printed for an earlier step of the job, unless this one has asked for a check of its
// own.
std::vector<Directive> without_lines_already_told(const StepFacts& step, std::vector<Directive> lines);

}  // namespace fabric_check
