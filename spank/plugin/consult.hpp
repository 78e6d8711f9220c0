// Gets a task its directives. The node's first task runs the helper, and the others read what it was told.
#pragma once

#include <vector>

#include "core/step/step_protocol.hpp"

namespace fabric_check {

// Returns within the site's timeout, plus any time that the step's option adds. If the helper fails, the directives say
// `unknown`, or refuse a job that the prolog has refused.
std::vector<Directive> directives_for(const StepRequest& request, char** job_environment, bool is_first_task);

std::vector<Directive> unknown_verdict(const StepRequest& request, char** job_environment, const std::string& why,
                                       bool says_so);

void say_to_user(const std::string& line);

// By its own check. Root may ask.
bool was_refused(const StepRequest& request);

}  // namespace fabric_check
