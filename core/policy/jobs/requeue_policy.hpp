// How a refused batch job goes back to the queue.
#pragma once

#include <string>

#include "core/base/host_list.hpp"
#include "core/model/mark.hpp"

namespace fabric_check {

inline constexpr int refusals_before_hold = 3;

// A job as the scheduler has it.
struct QueuedJob {
  std::string admin_comment;
  Hosts excluded;
  Hosts required;

  int nodes = 0;
  int restarts = 0;
  bool held_by_requeue = false;  // It was requeued into a hold, which nobody has changed since.
};

struct RequeuePlan {
  int refusal = 1;  // The count lives in the comment, since the next try may be on other nodes.
  bool hold = false;
  std::string admin_comment;
};

RequeuePlan plan_requeue(const QueuedJob& job, const std::string& cause, const Marks& refusal);
// Whether its hold is the one that a plan asked for.
bool is_held_by_us(const QueuedJob& job);

// The job's whole new list. It always leaves the job enough of the `eligible` nodes, on which it could run.
Hosts plan_exclusions(const QueuedJob& job, const Hosts& named, const Hosts& eligible);

}  // namespace fabric_check
