#include <fmt/format.h>

#include "core/policy/jobs/refusal_count.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {

Exit run_release(const Arguments& /*arguments*/) {
  answer_of(open_slurm_or_explain());
  std::set<std::uint32_t> held;
  for (const JobRecord& job : answer_of(load_noted_jobs())) {
    if (is_held_by_us(job.queued)) held.insert(job.leader);
  }
  if (held.empty()) complain("fabric-check holds no job that you can see");
  Exit status = Exit::usable;
  for (const std::uint32_t job : held) {
    if (const Result<> released = release_job(job); released) {
      log_decision(fmt::format("released job {}", job));
    } else {
      complain(fmt::format("job {}: {}", job, released.error()));
      status = Exit::failed;
    }
  }
  return status;
}

}  // namespace fabric_check
