#include "core/policy/jobs/waking.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/decide/site_policy.hpp"
#include "core/policy/jobs/disposal.hpp"
#include "core/policy/jobs/following.hpp"
#include "core/policy/jobs/refusal_count.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t most_waiting_jobs = 1000;
constexpr std::int64_t running_job_look_seconds = 3600;

bool ends_wait(const WaitingJob& waiting, Repair repair) {
  return waiting.waits && repair >= (waiting.needs_traffic ? Repair::all_faults : Repair::own_faults);
}

Hosts without(Hosts all, const Hosts& some) {
  std::erase_if(all, [&](const std::string& node) { return contains(some, node); });
  return all;
}

void bring_forward(const JobRecord& own, std::int64_t now, Controller& controller, ActionLog& actions) {
  const Result<JobRecord> leader = own.leader == own.id ? own : controller.load_job(own.leader);
  if (!leader || !awaits_our_restart(own.queued)) return;
  const std::int64_t least_wait = controller.restart_limits().safe_wait().count();
  const std::int64_t begin = std::max(now, leader->submitted + least_wait);
  // Leave the start time alone if it is already as early as allowed, or if somebody else has set it.
  if (leader->begin <= begin || !is_length_of_a_wait(std::chrono::seconds{leader->begin - leader->submitted})) return;
  if (actions.succeeded(update_all(*leader, {.begin = begin}, controller)))
    actions.record(fmt::format("ended the wait of job {}", own.id));
}

// The exclusions that we may have added. The job was given the nodes that it was refused or moved for, so its user
// cannot have excluded those nodes.
Hosts own_exclusions(const JobRecord& job, const JobNotes& notes, const std::vector<PoolNode>& pool) {
  Hosts own;
  const auto add = [&](const std::string& list) {
    std::ranges::move(expand_hosts(list).value_or(Hosts{}), std::back_inserter(own));
  };
  if (job.queued.excluded.empty()) return own;
  for (const Mark& refusal : marks_of_kind(notes.rest.marks, marks::refused)) add(refusal.subject);
  for (const Mark& move : marks_of_kind(notes.rest.marks, marks::moved)) add(move.subject);
  for (const PoolNode& node : pool) {
    for (const Mark& mark : marks_of_kind(node.marks(), marks::excluded)) {
      if (mark.subject == std::to_string(job.id)) add(mark.port);
    }
  }
  return own;
}

}  // namespace

std::vector<WaitingJob> with_refused_job(std::vector<WaitingJob> jobs, std::uint32_t job, const NodeCheck& check) {
  const std::optional<Requeue>& requeue = check.verdict.requeue;
  if (!requeue) return jobs;
  const bool is_keeper = requeue->keeper == check.rank;
  Hosts own = expand_hosts(requeue->excluded).value_or(Hosts{});
  std::erase_if(own, [&](const std::string& node) {
    return contains(check.hosts, node) ? node != check.hosts.at(check.rank) : !is_keeper;
  });
  if (const auto known = std::ranges::find(jobs, job, &WaitingJob::job); known != jobs.end()) {
    for (const std::string& node : without(expand_hosts(known->excluded).value_or(Hosts{}), own)) own.push_back(node);
    jobs.erase(known);
  }
  const auto takes_traffic = [](const Finding& finding) {
    return finding.severity == Severity::error && !shows_alone(finding.code);
  };
  const bool needs_rails = is_own_request(check.verdict);
  const WaitingJob waiting{.job = job,
                           .excluded = fold_hosts(own),
                           .waits = is_keeper && requeue->waits,
                           .needs_traffic = !needs_rails && !ranks_where(check.verdict.findings, takes_traffic).empty(),
                           .needs_rails = needs_rails};
  if (waiting.waits || !own.empty()) jobs.push_back(waiting);
  // Forget a job with no exclusion first, because such a job still starts when its wait is over.
  if (jobs.size() > most_waiting_jobs) {
    const auto unexcluded = std::ranges::find(jobs, "", &WaitingJob::excluded);
    jobs.erase(unexcluded == jobs.end() ? jobs.begin() : unexcluded);
  }
  return jobs;
}

std::vector<WaitingJob> with_moved_job(std::vector<WaitingJob> jobs, std::uint32_t job, const std::string& node) {
  if (std::ranges::count(jobs, job, &WaitingJob::job) == 0)
    jobs.push_back({.job = job, .excluded = node, .needs_rails = true});
  return jobs;
}

Repair repair_shown(const NodeCheck& check, const History& history) {
  const auto is_unfit = [](const PortRecord& port) {
    return std::ranges::any_of(port.faults, [](const OpenFault& fault) {
      return fault.loss == Loss::node && !takes_peers_to_see(fault.code);
    });
  };
  const Verdict& verdict = check.verdict;
  if (!verdict.verified() || std::ranges::any_of(history.ports, is_unfit)) return Repair::none;
  return check.had_peers() && verdict.choice && !verdict.choice->detour ? Repair::all_faults : Repair::own_faults;
}

bool has_all_rails(const NodeCheck& check, const History& history) {
  const auto is_loss = [](const Finding& one) { return is_lost_rail(one) && one.severity != Severity::note; };
  const auto is_dead = [](const PortRecord& port) {
    return port.degrading_fault() != nullptr && takes_peers_to_see(port.degrading_fault()->code);
  };
  return !ranks_where(check.verdict.findings, is_loss).has(check.rank) && std::ranges::none_of(history.ports, is_dead);
}

bool is_due(const WaitingJob& waiting, Repair repair, std::int64_t now) {
  const bool may_be_pending = std::abs(now - waiting.last_look) >= running_job_look_seconds;
  return ends_wait(waiting, repair) || (repair != Repair::none && !waiting.excluded.empty() && may_be_pending);
}

std::optional<WaitingJob> wake_job(WaitingJob waiting, Repair repair, std::int64_t now, Controller& controller,
                                   ActionLog& actions) {
  const Result<JobRecord> job = controller.load_job(waiting.job);
  if (!job) return job.error() == unknown_job_error ? std::nullopt : std::optional{waiting};
  if (job->pending && job->completing) return waiting;
  if (!job->pending) {
    if (!job->running || waiting.excluded.empty()) return std::nullopt;
    return WaitingJob{.job = waiting.job, .excluded = waiting.excluded, .last_look = now};
  }

  // Another node may lift its own exclusion at the same moment, and so undo this update. Keep the exclusion on record
  // until a later look shows that it is gone.
  const Hosts rest = without(job->queued.excluded, expand_hosts(waiting.excluded).value_or(Hosts{}));
  if (rest == job->queued.excluded) {
    waiting.excluded.clear();
  } else if (actions.succeeded(controller.update_job(waiting.job, {.excluded = rest}))) {
    actions.record(fmt::format("job {} may use {} again", waiting.job, waiting.excluded));
  }
  if (ends_wait(waiting, repair)) {
    bring_forward(*job, now, controller, actions);
    waiting.waits = may_yet_get_its_wait(*job, now);
  }
  return waiting.waits || !waiting.excluded.empty() ? std::optional{waiting} : std::nullopt;
}

Result<> let_go(const JobRecord& job, const std::vector<PoolNode>& pool, std::int64_t now, Controller& controller,
                ActionLog& actions) {
  if (!job.pending) return {};
  bring_forward(job, now, controller, actions);
  const JobNotes notes = JobNotes::parse(job.queued.admin_comment);
  JobUpdate update;
  if (const Hosts rest = without(job.queued.excluded, own_exclusions(job, notes, pool)); rest != job.queued.excluded)
    update.excluded = rest;
  // Freeing the priority would release a job that somebody holds.
  if (pinned_nice(notes) && job.priority != 0) {
    update.admin_comment = with_pin(notes, std::nullopt).text();
    update.frees_priority = !controller.restart_limits().has_constant_priorities;
    if (update.frees_priority) update.nice = pinned_nice(notes);
  }
  if (!update.excluded && !update.admin_comment) return {};
  return controller.update_job(job.id, update).map([&] {
    actions.record(fmt::format("took back the changes to job {}", job.id));
  });
}

}  // namespace fabric_check
