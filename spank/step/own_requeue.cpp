#include "spank/step/own_requeue.hpp"

#include "core/policy/jobs/following.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {

void requeue_before_script(std::uint32_t job) {
  const Result<JobRecord> record = open_slurm().and_then([&] { return load_job(job); });
  if (!record || !record->running) return;
  if (!record->requeueable) std::ignore = update_job(job, {.requeueable = true});
  const bool requeued = requeue_job(job, false).has_value();
  if (!record->requeueable) std::ignore = update_job(job, {.requeueable = false});
  if (requeued) std::ignore = update_job(job, {.begin = unattended_begin(restart_limits(), seconds_since_epoch())});
}

}  // namespace fabric_check
