// A job's result, as far as Slurm's records of it tell.
#pragma once

#include "core/policy/jobs/job_record.hpp"
#include "core/policy/records/job_marks.hpp"
#include "core/report/text.hpp"
#include "core/store/result_file.hpp"

namespace fabric_check {

// What a job's end is blamed on.
struct RecordedAnswer {
  bool is_fabric_fault = false;
  std::string text;
  FABRIC_CHECK_FIELDS(RecordedAnswer, is_fabric_fault, text);
};

// From the `answer` marks of the job and of nodes. A job that timed out can be given none, and so has an answer if it
// `was_watched`.
std::optional<RecordedAnswer> recorded_answer(const Marks& answers, Ending ending, bool was_watched);

struct RecordedJob {
  Hosts hosts;  // Only those that a finding names.
  StoredResult result;
};

// The subject of each of the `events` is its node. It has no finding if there is neither a refusal nor an event.
RecordedJob recorded_job(std::uint32_t job, const JobNotes& notes, const Marks& events);

}  // namespace fabric_check
