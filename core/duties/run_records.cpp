#include "core/duties/run_records.hpp"

#include "core/checks/traffic/traffic.hpp"
#include "core/duties/health_check.hpp"
#include "core/duties/job_check.hpp"
#include "core/duties/recording.hpp"
#include "core/duties/steering.hpp"
#include "core/policy/jobs/waking.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/records/job_marks.hpp"
#include "core/policy/records/node_marks.hpp"

namespace fabric_check {
namespace {

void publish_changes(const Duty& duty, const History& history) {
  const std::optional<bool> goes_last = goes_last_if_due(duty, history);
  if (has_news(history) || goes_last) sync_with_slurm(duty, history, goes_last);
}

}  // namespace

Job watchers_job(const Duty& duty, const Hosts& hosts, std::optional<Fabric> wanted, bool patient) {
  Job job = prolog_job(duty, hosts, {.fabric = wanted});
  job.patient = patient;
  return job;
}

OwnEchoes after_check(OwnEchoes known, const Verdict& verdict, int rank) {
  const auto tells_of_loss = [](const Finding& finding) {
    return finding.severity != Severity::note && (is_lost_echo(finding) || checks::switch_suspect.made(finding));
  };
  known.were_lost = known.were_lost || ranks_where(verdict.findings, tells_of_loss).has(rank);
  for (const auto& [ruling, ranks] : verdict.rulings) {
    const bool is_own_fault = ruling.action != Action::none && ruling.excuse != Excuse::maybe_its_switch;
    if (ranks.has(rank) && is_own_fault && is_lost_echo(ruling.finding))
      known.at_fault[ruling.finding.port] = ruling.finding.code;
  }
  return known;
}

bool has_seen_trouble(const NodeRun& run, const OwnEchoes& echoes) {
  return echoes.were_lost ||
         std::ranges::any_of(run.ports, [](const PortRun& port) { return port.is_down || port.outlasted_retries; });
}

void record_run(const Duty& duty, const JobRecord& job, const NodeRun& run, const OwnEchoes& echoes) {
  const std::int64_t now = duty.own->wall_clock();
  duty.own->update_history([&](History known) {
    if (job.ending == Ending::requeued)
      known.waiting_jobs = with_moved_job(std::move(known.waiting_jobs), job.id, duty.node);
    for (const PortRun& port : run.ports) {
      const auto unheard = echoes.at_fault.find(port.port);
      if (job.ending == Ending::succeeded || port.use == Use::unused) continue;
      if (port.may_have_stopped_job() || unheard != echoes.at_fault.end()) {
        const std::string code = port.may_have_stopped_job() ? std::string{checks::link_dropped.code} : unheard->second;
        known = with_interruption(std::move(known), port.port, {job.id, now, code});
      }
    }
    return known;
  });
  // The next job may be given the node before the next health check.
  if (std::ranges::any_of(run.ports, &PortRun::is_down)) check_health(duty);
  publish_changes(duty, duty.own->history());
}

void record_answer(const Duty& duty, std::uint32_t job, const Marks& answer) {
  const Result<> noted = duty.ask_controller(duty.limit(comment_share), [duty, job, answer] {
    return duty.controller->load_job(job).and_then([&](const JobRecord& record) -> Result<> {
      // A pending job was requeued. The requeue's marks give the same cause, and must not be overwritten.
      if (record.pending) return {};
      if (!record.running) return tl::unexpected(std::string{"the job has ended"});
      return duty.controller->update_job(job, {.admin_comment = with_answer(record.queued.admin_comment, answer)});
    });
  });
  if (noted || answer.front().code.empty()) return;
  publish_changes(duty,
                  duty.own->update_history([&](History known) { return with_answer(std::move(known), answer, job); }));
}

}  // namespace fabric_check
