// Puts a running job back into the queue, in the place that it had.
#pragma once

#include "core/policy/action_log.hpp"
#include "core/policy/controller.hpp"
#include "core/policy/jobs/replacements.hpp"
#include "core/policy/records/job_marks.hpp"

namespace fabric_check {

// More than this is an outage, from which no exclusion leads away, unless one switch explains it.
inline constexpr std::size_t max_replaced_nodes = 8;
inline constexpr std::size_t max_replaced_behind_switch = 64;

// The records are as they were while the job ran.
struct Requeueing {
  JobRecord own;
  JobRecord leader;
  std::int64_t latest_begin = 0;  // It holds if no follower gets to the job.
  Controller& controller;
  ActionLog& actions;

  // A job that may not be requeued is, all the same, and keeps that setting.
  [[nodiscard]] bool requeue(bool hold) const;

  struct Restart {
    JobNotes notes;
    bool pins = false;  // Its priority. The notes have the mark of that.
    Hosts excluded;
    std::chrono::seconds wait{};  // Zero: it starts again at once.
    Hosts kept_nodes;             // They are reserved for it meanwhile.
  };
  void arrange(const Restart& restart) const;

  [[nodiscard]] bool is_whole() const { return own.leader == own.id && leader.other_components.empty(); }
};

// Which of the `shunned` nodes the job is to exclude. One that is out of service needs no exclusion, which would only
// outlast its repair.
Hosts exclusions_for(const JobRecord& job, Hosts shunned, const Replacements& replacements);

}  // namespace fabric_check
