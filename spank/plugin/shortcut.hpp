#pragma once

#include <optional>
#include <vector>

#include "core/step/step_protocol.hpp"

namespace fabric_check {

// The directives that the prolog wrote ahead, if this step has nothing that the helper would have to judge.
std::optional<std::vector<Directive>> find_shortcut(const StepRequest& request, char** job_environment);

}  // namespace fabric_check
