#include <fmt/format.h>

#include "core/policy/jobs/refusal_count.hpp"
#include "core/policy/jobs/waking.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/hooks/slurm_controller.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {

Exit run_release(const Arguments& /*arguments*/) {
  answer_of(open_slurm_or_explain());
  const std::shared_ptr<Controller> controller = slurm_controller({});
  const std::vector<JobRecord> jobs = answer_of(load_noted_jobs());
  const std::vector<PoolNode> pool = answer_of(controller->load_pool());
  bool has_acted = false;
  ActionLog actions{[&](const std::string& action) {
    has_acted = true;
    log_decision(action);
  }};
  Exit status = Exit::usable;
  const auto check = [&](std::uint32_t job, const Result<>& changed) {
    if (changed) return;
    complain(fmt::format("job {}: {}", job, changed.error()));
    status = Exit::failed;
  };

  std::set<std::uint32_t> held;
  for (const JobRecord& job : jobs) {
    check(job.id, let_go(job, pool, seconds_since_epoch(), *controller, actions));
    if (is_held_by_us(job.queued)) held.insert(job.leader);
  }
  for (const std::uint32_t job : held)
    check(job, release_job(job).map([&] { actions.record(fmt::format("released job {}", job)); }));
  if (!has_acted && status == Exit::usable) complain("fabric-check holds no job that you can see");
  return status;
}

}  // namespace fabric_check
