// A job's refusals are counted in its AdminComment, since each try may be on other nodes.
#pragma once

#include "core/policy/jobs/job_record.hpp"
#include "core/policy/records/job_marks.hpp"

namespace fabric_check {

struct RefusalCount {
  JobNotes notes;    // Includes the site's current text.
  int in_a_row = 0;  // The refusals directly before the run that is being checked.
  int total = 0;
};

// `kept_notes` are the notes that this node kept from an earlier run. They are needed on a platform that overwrites the
// comment at each start.
RefusalCount count_refusals(const QueuedJob& job, const std::string& kept_notes = "");

// Returns the notes after one more refusal. If `requeued` is true, the notes also count the restart that will follow.
JobNotes with_refusal(const RefusalCount& before, const QueuedJob& job, const std::string& cause, const Marks& refusal,
                      bool requeued);
JobNotes with_hold(JobNotes notes, const QueuedJob& job);

// Whether the job's current hold is the hold that a refusal asked for.
bool is_held_by_us(const QueuedJob& job);
// True if nobody has requeued the job since its latest refusal did.
bool awaits_our_restart(const QueuedJob& job);

// The job's nice value, if its priority is pinned.
std::optional<int> pinned_nice(const JobNotes& notes);
JobNotes with_pin(JobNotes notes, std::optional<int> nice);

// Returns the text of the notes without the site's text.
std::string own_part(JobNotes notes);

}  // namespace fabric_check
