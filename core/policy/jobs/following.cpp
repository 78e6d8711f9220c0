#include "core/policy/jobs/following.hpp"

#include <fmt/format.h>

#include "core/policy/jobs/disposal.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds longest_epilogs{60};
constexpr std::chrono::milliseconds first_look_pause{250};
constexpr std::chrono::milliseconds longest_look_pause{4000};
constexpr std::size_t most_kept_nodes_looked_up = 64;

// Waits until all nodes have finished with the job, and returns its record. Returns nothing if that takes too long, or
// if somebody has cancelled the job or changed its start time.
std::optional<JobRecord> once_off_its_nodes(const FollowUp& work, Controller& controller) {
  const Time deadline = controller.now() + longest_epilogs;
  for (auto pause = first_look_pause; controller.now() < deadline; pause = std::min(2 * pause, longest_look_pause)) {
    controller.sleep_for(pause);
    const std::vector<JobRecord> components = controller.load_components(work.job);
    if (components.empty()) continue;
    const JobRecord& job = components.front();
    if (!job.pending || job.queued.restarts != work.restarts || job.begin != work.begin) break;
    if (std::ranges::none_of(components, &JobRecord::completing)) return job;
  }
  return std::nullopt;
}

// Whether the job is sure to get nodes on which no other job ends just before it starts.
bool has_quiet_nodes(const FollowUp& work, const JobRecord& job, Controller& controller) {
  if (std::ssize(work.kept_nodes) < job.queued.nodes || work.kept_nodes.size() > most_kept_nodes_looked_up)
    return false;
  return std::ranges::all_of(work.kept_nodes, [&](const std::string& name) {
    return !controller.load_node(name).value_or(PoolNode{.busy = true}).busy;
  });
}

std::chrono::seconds wait_for(const FollowUp& work, const JobRecord& job, Controller& controller) {
  const RestartLimits limits = controller.restart_limits();
  if (work.wait > 0) return std::chrono::seconds{work.wait};
  const bool risks_a_drain = limits.may_skip_prolog && limits.defers_batch && !has_quiet_nodes(work, job, controller);
  return risks_a_drain ? limits.safe_wait() : limits.quiet_wait();
}

// A requeue puts a job behind all jobs of the same priority. Adding one to its priority puts the job ahead of them,
// which is where it was, unless it was backfilled past some of them. In that case the job gets its old priority. Slurm
// ignores an update to the priority that a job already has, so the higher value is always set first.
Result<> pin_priority(const FollowUp& work, const JobRecord& job, Controller& controller) {
  // An outage refuses too many jobs to fetch the queue for each. So a backfilled job that waits is assumed to have been
  // behind others.
  bool was_behind_equals = work.backfilled;
  if (work.backfilled && work.wait == 0) {
    was_behind_equals = controller.has_equal_ahead(job, work.priority).value_or(true);
    // Fetching a long queue takes seconds, and a new priority would release a hold that was set meanwhile.
    const Result<JobRecord> latest = controller.load_job(work.job);
    if (!latest) return tl::unexpected(latest.error());
    if (latest->priority == 0) return {};
  }
  return controller.update_job(work.job, {.priority = work.priority + 1}).and_then([&] {
    return was_behind_equals ? controller.update_job(work.job, {.priority = work.priority}) : Result<>{};
  });
}

// Only the backfill scheduler starts a heterogeneous job, and backfill does not run while nothing changes. So once the
// job is due, send an update that has no other effect. The start time is read again and again, because a repair may
// bring it forward.
void wake_backfill(const FollowUp& work, Time requeued, Controller& controller) {
  constexpr std::chrono::seconds longest_sleep{60};
  while (controller.now() < requeued + 2 * longest_wait) {
    const Result<JobRecord> job = controller.load_job(work.job);
    if (!job || !job->pending || job->queued.restarts != work.restarts) return;
    const Duration left = requeued + std::chrono::seconds{job->begin - job->submitted} - controller.now();
    if (left <= Duration{})
      return static_cast<void>(controller.update_job(work.job, {.requeueable = job->requeueable}));
    controller.sleep_for(std::min<Duration>(left, longest_sleep));
  }
}

}  // namespace

std::string restart_reservation(std::uint32_t job) { return fmt::format("fabric-check-job-{}", job); }

std::int64_t unattended_begin(const RestartLimits& limits, std::int64_t now) {
  return now + (longest_epilogs + std::max(limits.credential_lifetime, limits.safe_wait())).count();
}

bool may_yet_get_its_wait(const JobRecord& job, std::int64_t now) {
  const std::chrono::seconds length{job.begin - job.submitted};
  return now - job.submitted <= longest_epilogs.count() && length > longest_epilogs && !is_length_of_a_wait(length);
}

Result<> update_all(const JobRecord& leader, const JobUpdate& update, Controller& controller) {
  Result<> updated = controller.update_job(leader.leader, update);
  for (const std::uint32_t component : leader.other_components) {
    if (Result<> next = controller.update_job(component, update); !next) updated = next;
  }
  return updated;
}

void follow_up(const FollowUp& work, Controller& controller, ActionLog& actions) {
  if (const std::optional<JobRecord> job = once_off_its_nodes(work, controller)) {
    const Time seen = controller.now();
    const bool is_held = job->priority == 0;
    if (work.priority > 0 && !is_held) actions.succeeded(pin_priority(work, *job, controller));
    const std::chrono::seconds wait = wait_for(work, *job, controller);
    const bool begins = actions.succeeded(update_all(*job, {.begin = job->submitted + wait.count()}, controller));
    const bool keeps_nodes =
        begins && !is_held && !work.kept_nodes.empty() && wait == controller.restart_limits().quiet_wait();
    if (keeps_nodes) controller.sleep_for(std::max(seen + wait - controller.now(), Duration{}));
    if (begins && !is_held && !job->other_components.empty()) wake_backfill(work, seen, controller);
  }
  if (!work.kept_nodes.empty()) controller.unreserve(restart_reservation(work.job));
}

}  // namespace fabric_check
