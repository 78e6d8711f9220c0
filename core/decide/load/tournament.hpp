// The rounds of `full` that follow the settling: each card to itself, the pairs, the details, and second measurements.
#pragma once

#include <span>

#include "core/decide/diagnosis.hpp"

namespace fabric_check {

// Nothing once they are over. `settled` is the plan of the round in which the nodes took their rails.
std::optional<NextRound> next_load_round(const Job& job, std::span<const Round> rounds, const Plan& settled);

// Sets `incomplete` if a round was.
Verdict with_tournament(const Job& job, std::span<const Round> rounds, Verdict verdict, bool& incomplete);

}  // namespace fabric_check
