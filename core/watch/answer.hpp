// The one answer that a job gets when it has not succeeded.
#pragma once

#include "core/policy/jobs/job_record.hpp"
#include "core/report/text.hpp"
#include "core/watch/course.hpp"

namespace fabric_check {

struct Answer {
  Lines lines;  // None for a job that is to hear nothing.
  Grouped<Finding> causes;
};

// `probe` is the one that was made for this answer, if any. The course has it already.
Answer answer_for(const Course& course, Ending ending, const std::optional<Verdict>& probe);

// A cancelled job is not kept waiting, and one that has timed out only where nothing is known yet.
bool wants_last_probe(const Course& course, Ending ending);

}  // namespace fabric_check
