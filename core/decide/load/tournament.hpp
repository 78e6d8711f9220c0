// The rounds of `full` that follow the settle round. Each card writes to itself, the nodes are measured in pairs, the
// nodes describe their ports, and suspects are measured again.
#pragma once

#include <span>

#include "core/decide/diagnosis.hpp"

namespace fabric_check {

// Returns nothing once all rounds are done. `settled` is the plan of the settle round.
std::optional<NextRound> next_load_round(const Job& job, std::span<const Round> rounds, const Plan& settled);

// Adds the tournament's figures and findings to the verdict. Sets `incomplete` if a round of pairs did not finish.
Verdict with_tournament(const Job& job, std::span<const Round> rounds, Verdict verdict, bool& incomplete);

}  // namespace fabric_check
