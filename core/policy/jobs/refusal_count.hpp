// A job's refusals are counted in its AdminComment, since each try may be on other nodes.
#pragma once

#include "core/policy/jobs/job_record.hpp"
#include "core/policy/records/job_marks.hpp"

namespace fabric_check {

struct RefusalCount {
  JobNotes notes;    // With the site's present text.
  int in_a_row = 0;  // Right before the run that is being checked.
  int total = 0;
};

// `kept_notes` are those that this node has from an earlier run, for a platform that overwrites the comment at each
// start.
RefusalCount count_refusals(const QueuedJob& job, const std::string& kept_notes = "");

// The notes after one more refusal. If the job is `requeued`, that will be one more of its restarts.
JobNotes with_refusal(const RefusalCount& before, const QueuedJob& job, const std::string& cause, const Marks& refusal,
                      bool requeued);
JobNotes with_hold(JobNotes notes, const QueuedJob& job);

// Whether its hold is the one that a refusal asked for.
bool is_held_by_us(const QueuedJob& job);
// Whether nothing has run or requeued the job since its latest refusal did.
bool awaits_our_restart(const QueuedJob& job);

// The job's nice value, if its priority is pinned.
std::optional<int> pinned_nice(const JobNotes& notes);
JobNotes with_pin(JobNotes notes, std::optional<int> nice);

// Without the site's text.
std::string own_part(JobNotes notes);

}  // namespace fabric_check
