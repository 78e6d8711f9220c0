// The one answer that a job gets when it has not succeeded.
#pragma once

#include "core/policy/jobs/job_record.hpp"
#include "core/report/text.hpp"
#include "core/watch/course.hpp"

namespace fabric_check {

struct Answer {
  Lines lines;  // Empty if the job is to be told nothing.
  Grouped<Finding> causes;
};

// `probe` is the probe that was made for this answer, if any. The course must include that probe already.
Answer answer_for(const Course& course, Ending ending, const std::optional<Verdict>& probe);

// A cancelled job does not wait for a probe. A job that timed out waits only if no cause is known yet.
bool wants_last_probe(const Course& course, Ending ending);

}  // namespace fabric_check
