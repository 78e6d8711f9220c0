// What nodes remember of a job that they refused, so that a repair can end its wait.
#pragma once

#include <cstdint>
#include <string>

#include "core/base/fields.hpp"

namespace fabric_check {

// How a refused job went back to the queue.
struct Requeue {
  bool waits = false;
  std::string excluded;  // A host list of the nodes that this refusal added to the job's own exclusions.
  int keeper = 0;        // The rank that ends the wait, and lifts the exclusion of nodes that the job did not have.
  FABRIC_CHECK_FIELDS(Requeue, waits, excluded, keeper);
};

struct WaitingJob {
  std::uint32_t job = 0;
  std::string excluded;  // The exclusions that are this node's to lift.
  bool waits = false;
  bool needs_traffic = false;  // A node alone cannot see the repair.
  std::int64_t last_look = 0;  // When the job was last found running. Slurm changes only a pending job's exclusions.
  bool needs_rails = false;    // The job asks for more rails than a degraded node has.
  FABRIC_CHECK_FIELDS(WaitingJob, job, excluded, waits, needs_traffic, last_look, needs_rails);
};

}  // namespace fabric_check
