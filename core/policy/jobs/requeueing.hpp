// Puts a running job back into the queue, in the place that it had.
#pragma once

#include "core/policy/action_log.hpp"
#include "core/policy/controller.hpp"
#include "core/policy/jobs/replacements.hpp"
#include "core/policy/records/job_marks.hpp"

namespace fabric_check {

// More nodes at fault than this means an outage, which no exclusion can avoid. The limit is higher if one switch
// explains the faults.
inline constexpr std::size_t max_replaced_nodes = 8;
inline constexpr std::size_t max_replaced_behind_switch = 64;

// `own` and `leader` are the job's records from before the requeue.
struct Requeueing {
  JobRecord own;
  JobRecord leader;
  std::int64_t latest_begin = 0;  // The start time that applies if no follower changes it.
  Controller& controller;
  ActionLog& actions;

  // Also requeues a job that has --no-requeue, and restores that setting afterwards.
  [[nodiscard]] bool requeue(bool hold) const;

  struct Restart {
    JobNotes notes;
    bool pins = false;  // Whether to pin the job's priority. If so, `notes` must have the pin's mark.
    Hosts excluded;
    std::chrono::seconds wait{};  // Zero means that the job restarts at once.
    Hosts kept_nodes;             // The nodes to reserve for the job until it restarts.
  };
  void arrange(const Restart& restart) const;

  [[nodiscard]] bool is_whole() const { return own.leader == own.id && leader.other_components.empty(); }
};

// Returns the `shunned` nodes that the job is to exclude. A node that is out of service needs no exclusion, and the
// exclusion would only outlast the node's repair.
Hosts exclusions_for(const JobRecord& job, Hosts shunned, const Replacements& replacements);

}  // namespace fabric_check
