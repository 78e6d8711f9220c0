#include "core/duties/steering.hpp"

#include "core/policy/jobs/waking.hpp"
#include "core/policy/records/node_marks.hpp"

namespace fabric_check {
namespace {

History with_job_woken(History history, const WaitingJob& before, const std::optional<WaitingJob>& after) {
  // A prolog may have refused the job again meanwhile.
  const auto known = std::ranges::find(history.waiting_jobs, before);
  if (known == history.waiting_jobs.end()) return history;
  if (after) {
    *known = *after;
  } else {
    history.waiting_jobs.erase(known);
  }
  return history;
}

// If time runs out, the next check wakes the remaining jobs.
void wake_jobs(const Duty& duty, Repair repair, std::vector<WaitingJob> jobs) {
  const std::int64_t now = duty.own->wall_clock();
  std::erase_if(jobs, [&](const WaitingJob& waiting) { return !is_due(waiting, repair, now); });
  if (jobs.empty()) return;
  const Time limit = duty.limit(comment_share);
  duty.controller->run_until(limit, [=] {
    ActionLog actions{[&](const std::string& action) { duty.own->log(action); }};
    for (const WaitingJob& waiting : jobs) {
      if (duty.controller->now() >= limit) return;
      const std::optional<WaitingJob> left = wake_job(waiting, repair, now, *duty.controller, actions);
      duty.own->update_history([&](History known) { return with_job_woken(std::move(known), waiting, left); });
    }
  });
}

}  // namespace

std::optional<bool> goes_last_if_due(const Duty& duty, const History& history) {
  const bool enforces = duty.config.mode == Mode::enforce;
  const bool goes_last = is_impaired(history) && enforces;
  // The health check looks each time, since the site or `scontrol reconfigure` may have set the Weight meanwhile.
  const bool is_due = duty.job ? enforces && goes_last != history.goes_last : goes_last || history.goes_last;
  return is_due ? std::optional{goes_last} : std::nullopt;
}

void wake_waiting_jobs(const Duty& duty, const NodeCheck& check, const History& history) {
  std::vector<WaitingJob> jobs = history.waiting_jobs;
  if (!has_all_rails(check, history)) std::erase_if(jobs, [](const WaitingJob& job) { return job.needs_rails; });
  wake_jobs(duty, repair_shown(check, history), std::move(jobs));
}

}  // namespace fabric_check
