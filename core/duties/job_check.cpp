#include "core/duties/job_check.hpp"

#include "core/duties/enacting.hpp"
#include "core/duties/recording.hpp"
#include "core/policy/jobs/refusal_count.hpp"
#include "core/policy/jobs/waking.hpp"

namespace fabric_check {
namespace {

bool is_waived(const Config& config, const Options& options) {
  return config.allow_waiver && (options.warn || options.off);
}

}  // namespace

History history_before_check(const Duty& duty) {
  History history = duty.own->history();
  // A test must also clear the marks that a lost history left in the Comment.
  const bool must_look = history.drain || (duty.is_test && !history.published);
  return must_look ? sync_with_slurm(duty, std::move(history)) : history;
}

Job prolog_job(const Duty& duty, const Hosts& hosts, const Options& options) {
  return {.hosts = hosts,
          .options = {.rails = options.rails},
          .firewall_refuses = false,
          .may_drain = true,
          .wanted = options.fabric,
          .policy = duty.config.policy};
}

Verdict enact_for_job(const Duty& duty, const Job& job, const Options& options, const std::vector<Round>& rounds,
                      Verdict verdict, Time by) {
  verdict.waived = is_waived(duty.config, options);
  return enact(duty, job, rounds, verdict, by);
}

Verdict enact_for_prolog(const Duty& duty, const Job& job, const Options& options, const std::vector<Round>& rounds,
                         const Verdict& decided, int restarts, Time by) {
  Verdict verdict = enact_for_job(duty, job, options, rounds, decided, by);
  // Only a job that has run before costs the controller this call.
  return verdict.lets_job_run() && restarts > 0 ? after_refusals(duty, std::move(verdict), by) : verdict;
}

Verdict after_refusals(const Duty& duty, Verdict verdict, Time by) {
  const std::uint32_t job = duty.job.value();
  const Time limit = std::min(by, duty.limit(comment_share));
  const auto components = duty.ask_controller(
      limit, [duty, job] { return Result<std::vector<JobRecord>>{duty.controller->load_components(job)}; });
  for (const JobRecord& component : components.value_or(std::vector<JobRecord>{})) {
    const bool is_own = component.id == job;
    const RefusalCount count = count_refusals(component.queued, is_own ? duty.own->kept_job_notes(job) : "");
    const JobNotes& notes = count.notes;
    const Marks moves = marks_of_kind(notes.rest.marks, marks::moved);
    if (notes.refusals == 0 && moves.empty()) continue;
    if (!moves.empty()) verdict.earlier_move = cause_in(moves.back());
    verdict.own_restarts = std::min(verdict.own_restarts + count.total, component.queued.restarts);
    if (count.in_a_row > 0)
      verdict.earlier_refusal =
          notes.cause + (notes.refusals == 1 ? "" : " (the last of " + std::to_string(notes.refusals) + " refusals)");
    if (!is_own) continue;
    verdict.job_notes = own_part(with_pin(notes, std::nullopt));
    if (!pinned_nice(notes)) continue;
    const JobUpdate unpin{
        .admin_comment = with_pin(notes, std::nullopt).text(), .frees_priority = true, .nice = pinned_nice(notes)};
    const Result<> freed =
        duty.ask_controller(limit, [duty, job, unpin] { return duty.controller->update_job(job, unpin); });
    if (!freed) duty.own->log("the job's priority is still pinned: " + freed.error());
  }
  return verdict;
}

NodeCheck check_job_alone(const Duty& duty, const History& history, const Options& options) {
  const Policy& policy = duty.config.policy;
  NodeCheck check = check_own_node(duty, history, policy);
  // The node is judged on its own network, so that no job can bring about a drain or prevent one.
  if (options.fabric && check.verdict.choice && check.verdict.choice->fabric != options.fabric) {
    const Grouped<Sighting> sightings = check.verdict.sightings;
    check = duty.own->check_alone(history, options.fabric, duty.records_time());
    check.verdict.sightings = sightings;
    if (check.verdict.choice) check.verdict.choice->detour = true;
  }
  check.verdict =
      enact_for_job(duty, {check.hosts}, options, {}, under_policy(check.verdict, policy), duty.records_time());
  return check;
}

History record_job_check(const Duty& duty, const NodeCheck& check, const std::string& slurm_conf) {
  return record_check(duty, check, [&](History history) {
    history.slurm_conf = slurm_conf;
    history.waiting_jobs = with_refused_job(std::move(history.waiting_jobs), duty.job.value(), check);
    ++history.verdicts[std::string{name_of(check.verdict.outcome)}];
    return history;
  });
}

Job test_job(const Hosts& hosts, const Options& options) {
  return {.hosts = hosts, .options = options, .firewall_refuses = false, .may_drain = true, .patient = true};
}

NodeCheck test_alone(const Duty& duty, const History& history) {
  NodeCheck check = check_own_node(duty, history, {});
  check.verdict = enact(duty, {check.hosts}, {}, check.verdict, duty.records_time());
  return check;
}

History record_test(const Duty& duty, NodeCheck check) {
  check.verdict = under_policy(std::move(check.verdict), duty.config.policy);
  const bool was_swept = duty.is_sweep && check.had_peers() && check.verdict.verified();
  return record_check(duty, check, [&](History history) {
    if (was_swept) history.swept = duty.own->wall_clock();
    return history;
  });
}

}  // namespace fabric_check
