// Tries the networks in order of preference, and passes over unused ones, until it finds the job's network.
#pragma once

#include "core/decide/diagnosis.hpp"

namespace fabric_check {

// At least one of the rounds must be a probe.
Diagnosis diagnose(const Job& job, const std::vector<Round>& rounds);

}  // namespace fabric_check
