// What nodes remember of a job that they refused, so that a repair can end its wait.
#pragma once

#include <cstdint>
#include <string>

#include "core/base/fields.hpp"

namespace fabric_check {

// How a refused job went back to the queue.
struct Requeue {
  bool waits = false;
  std::string excluded;  // A host list: those that this refusal added to the job's own.
  int keeper = 0;        // The rank that ends the wait, and lifts the exclusion of nodes that the job did not have.
  FABRIC_CHECK_FIELDS(Requeue, waits, excluded, keeper);
};

struct WaitingJob {
  std::uint32_t job = 0;
  std::string excluded;  // The exclusions that are this node's to lift.
  bool waits = false;
  bool needs_traffic = false;  // A node alone cannot see the repair.
  std::int64_t last_look = 0;  // When it was found running. Slurm changes the exclusions only of a job that is pending.
  bool needs_rails = false;    // It has asked for more than a degraded node has.
  FABRIC_CHECK_FIELDS(WaitingJob, job, excluded, waits, needs_traffic, last_look, needs_rails);
};

}  // namespace fabric_check
