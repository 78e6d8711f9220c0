// From all that was found and changed to the verdict's one word.
#pragma once

#include "core/model/options.hpp"
#include "core/model/policy.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

// Makes findings of the nodes' advice and of the job's own `rails=`, applies the site's policy, sets the outcome, and
// puts the gravest findings first.
void conclude(Verdict& verdict, const Options& options, const Policy& policy, bool incomplete);

}  // namespace fabric_check
