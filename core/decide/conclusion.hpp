// Works out a verdict's outcome from its findings and corrections.
#pragma once

#include "core/model/options.hpp"
#include "core/model/policy.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

// Adds findings for the nodes' advice and for the job's own `rails=`. Then applies the site's policy, puts the most
// severe findings first, and sets the outcome.
void conclude(Verdict& verdict, const Options& options, const Policy& policy, bool incomplete);

}  // namespace fabric_check
