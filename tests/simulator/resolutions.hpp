// Large healthy jobs on flat Ethernet, where now and then a request for an address goes unanswered.
#pragma once

#include <cstdint>

namespace fabric_check::simulator {

// Counts of checks.
struct ResolutionScore {
  int retested = 0;
  int unknown = 0;
  int lost_rails = 0;
  int lost_jobs = 0;
};

ResolutionScore check_with_failing_resolutions(std::uint64_t seed, int checks, int nodes, double failing_share);

}  // namespace fabric_check::simulator
