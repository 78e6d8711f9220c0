#include "core/duties/job_check.hpp"

#include "core/duties/enacting.hpp"
#include "core/duties/recording.hpp"
#include "core/policy/records/job_marks.hpp"

namespace fabric_check {
namespace {

bool is_waived(const Config& config, const Options& options) {
  return config.allow_waiver && (options.warn || options.off);
}

}  // namespace

History history_before_check(const Duty& duty) {
  History history = duty.own->history();
  return history.drain ? sync_with_slurm(duty, std::move(history)) : history;
}

Job prolog_job(const Duty& duty, const Hosts& hosts, const Options& options) {
  return {.hosts = hosts,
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

std::string earlier_refusal(const Duty& duty, Time by) {
  const auto comments = duty.ask_controller(std::min(by, duty.limit(comment_share)), [duty] {
    return Result<std::vector<std::string>>{duty.controller->admin_comments(duty.job.value())};
  });
  for (const std::string& comment : comments.value_or(std::vector<std::string>{})) {
    const JobNotes notes = JobNotes::parse(comment);
    if (notes.refusals == 0) continue;
    return notes.refusals == 1 ? notes.cause
                               : notes.cause + " (the last of " + std::to_string(notes.refusals) + " refusals)";
  }
  return "";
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
  return record_check(duty, check);
}

}  // namespace fabric_check
