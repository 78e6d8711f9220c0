// A job hears of a slow setting once, however many steps it has.
#pragma once

#include "core/step/step_orders.hpp"

namespace fabric_check {

// Every node notes what this step says, since any of them may speak for the next.
void drop_advice_already_given(const StepFacts& step, Verdict& verdict);

}  // namespace fabric_check
