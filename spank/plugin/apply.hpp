// Carries out directives in a task that is about to start.
#pragma once

#include <vector>

#include "core/step/step_protocol.hpp"
#include "spank/plugin/spank.hpp"

namespace fabric_check {

// Does not return if the job is refused.
void apply_directives(spank_t spank, const StepRequest& request, const std::vector<Directive>& directives);

}  // namespace fabric_check
