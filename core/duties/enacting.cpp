#include "core/duties/enacting.hpp"

#include <fmt/format.h>

#include "core/decide/confirmation.hpp"
#include "core/decide/decision.hpp"
#include "core/policy/drains/draining.hpp"
#include "core/policy/drains/excuses.hpp"
#include "core/policy/jobs/refusing.hpp"
#include "core/report/text.hpp"

namespace fabric_check {
namespace {

constexpr Share controller_share{40};  // The controller gets at most this share of the timeout.
// Shares of the controller's time. The job matters more than the drains, and gets all the time that the drains leave.
constexpr Share lock_share{25};
constexpr Share draining_share{50};

std::string refusal_notice(const Verdict& verdict, const Hosts& hosts, const Config& config) {
  std::string notice = fmt::format("{}job refused", message_prefix);
  Lines lines = finding_lines(verdict.findings, hosts, {});
  append(lines, ways_round(verdict, hosts, config.allow_waiver));
  for (const std::string& line : lines) notice += fmt::format("\n{}{}", message_prefix, line);
  return notice;
}

class Enacting {
 public:
  Enacting(const Duty& duty, const Hosts& hosts, Time by) : duty_(duty), hosts_(hosts), by_(by) {}

  Verdict run(const Verdict& decided, std::vector<Meeting> pairs) {
    const SwitchFindings switches = look_for_switch(decided, std::move(pairs));
    Verdict verdict = switches.added_to(decided);
    const bool failed = verdict.outcome == Outcome::failed;
    const bool refuses = duty_.job && !verdict.lets_job_run();
    verdict.waived = verdict.waived || observing_;
    log_outcome(verdict);
    if (refuses && !observing_) duty_.own->store_refusal(hosts_, verdict);

    const Time start = controller_->now();
    const Duration allowed = std::min(by_ - start, controller_share.of(duty_.config.timeout));
    // Draining that is abandoned leaves the lock behind, so draining gets all the time unless a job must be refused.
    hear({duty_.config, hosts_, verdict.sightings, switches, duty_.is_test, time_, duty_.is_beside_job},
         start + lock_share.of(allowed), start + (refuses ? draining_share.of(allowed) : allowed));
    if (refuses) refuse(verdict, start + allowed);
    if (duty_.job && failed && !refuses) actions_->record("the job runs: its user waived the refusal");
    return actions_->added_to(std::move(verdict));
  }

 private:
  SwitchFindings look_for_switch(const Verdict& verdict, std::vector<Meeting> pairs) {
    if (pairs.empty()) return {};
    const Time now = controller_->now();
    // A test's own partners are enough to recognise a faulty switch, so a test starts no further test.
    const bool may_test = !duty_.is_test && controller_->may_test();
    return review_switches({hosts_, std::move(pairs), verdict, duty_.config.mode != Mode::enforce, may_test, time_},
                           controller_, actions_, now + switch_review_share.of(by_ - now));
  }

  // A healthy node's health check logs nothing, and a test's verdict goes to whoever asked for the test.
  void log_outcome(const Verdict& verdict) const {
    const bool is_news = !verdict.verified() || !unfit_nodes(verdict.sightings, duty_.config.policy).empty();
    if (duty_.is_test || (!duty_.job && !is_news)) return;
    const std::string cause = first_cause(verdict, hosts_);
    duty_.own->log(fmt::format("{}{}{}{}", outcome_line(verdict), cause.empty() ? "" : "; ", cause,
                               observing_ ? " (observe)" : ""));
  }

  void hear(const Hearing& hearing, Time lock_deadline, Time deadline) {
    const Grouped<Ruling> first = first_rulings(hearing);
    actions_->set_rulings(first);
    if (!ranks_where(first, [](const Ruling& ruling) { return ruling.needs > Need::round; }).empty()) {
      attempt("draining", deadline, [hearing, lock_deadline, controller = controller_, actions = actions_] {
        rule_and_drain(hearing, *controller, *actions, lock_deadline);
      });
    }
    for (const std::string& line : excuse_lines(actions_->added_to({}).rulings, hosts_, duty_.config))
      actions_->record(line);
  }

  void refuse(const Verdict& verdict, Time deadline) {
    const Refusal refusal{duty_.config,
                          hosts_,
                          verdict,
                          duty_.job.value(),
                          first_cause(verdict, hosts_),
                          refusal_notice(verdict, hosts_, duty_.config),
                          time_,
                          duty_.own->kept_job_notes(duty_.job.value()),
                          deadline};
    attempt("requeueing", deadline,
            [refusal, controller = controller_, actions = actions_] { refuse_job(refusal, *controller, *actions); });
  }

  void attempt(const char* what, Time deadline, std::function<void()> work) {
    if (!controller_->run_until(deadline, std::move(work)))
      actions_->record(fmt::format("gave up on {}: the controller does not answer", what));
  }

  const Duty& duty_;
  const Hosts& hosts_;
  Time by_;
  std::shared_ptr<Controller> controller_ = duty_.controller;
  std::shared_ptr<ActionLog> actions_ =
      std::make_shared<ActionLog>([own = duty_.own](const std::string& action) { own->log(action); });
  bool observing_ = duty_.config.mode == Mode::observe;
  std::int64_t time_ = duty_.own->wall_clock();
};

// What was not done, and why. Returns nothing if the ruling did all that the site's settings ask for.
std::optional<std::pair<std::string, std::string>> excuse_for(const Ruling& ruling, const Config& config) {
  if (!ruling.excuse) return std::nullopt;
  const Excuse excuse = *ruling.excuse;
  if (ruling.loss != Loss::node && !site_drains_for(config.policy, ruling.finding.code, ruling.loss)) {
    const bool is_unmarked = ruling.action == Action::none || excuse == Excuse::maybe_its_switch;
    if (!is_unmarked || excuse == Excuse::site_policy) return std::nullopt;
    return std::pair{"did not mark a rail of", words_for(excuse)};
  }
  if (excuse == Excuse::observing) return std::pair{"would drain", drain_reason(ruling.finding)};
  if (excuse != Excuse::budget) return std::pair{"did not drain", words_for(excuse)};
  const DrainBudget& budget = config.max_drained;
  return std::pair{"did not drain",
                   fmt::format("max_drained ({}{}) is reached", budget.amount, budget.percent ? "%" : "")};
}

}  // namespace

NodeCheck check_own_node(const Duty& duty, const History& history, const Policy& policy) {
  const Time limit = duty.deadline - after_own_check_share.of(duty.config.timeout);
  NodeCheck first = duty.own->check_alone(history, std::nullopt, limit);
  if (first.verdict.outcome != Outcome::failed && needing_a_round(first.verdict.sightings, policy).empty())
    return first;
  duty.controller->sleep_for(second_look_pause);
  NodeCheck second = duty.own->check_alone(history, std::nullopt, limit);
  second.verdict.sightings = confirmed(second.verdict.sightings, first.verdict.sightings);
  return second;
}

Verdict under_policy(Verdict verdict, const Policy& policy) {
  conclude(verdict, {}, policy, verdict.outcome == Outcome::unknown);
  return verdict;
}

Verdict enact(const Duty& duty, const Job& job, const std::vector<Round>& rounds, const Verdict& verdict, Time by) {
  return Enacting{duty, job.hosts, by}.run(verdict, probed_pairs(job, rounds, verdict));
}

std::vector<std::string> excuse_lines(const Grouped<Ruling>& rulings, const Hosts& hosts, const Config& config) {
  const RankSet drained = ranks_where(rulings, [](const Ruling& ruling) { return ruling.action == Action::drain; });
  Grouped<std::pair<std::string, std::string>> excuses;
  for (const auto& [ruling, ranks] : rulings) {
    if (const auto words = excuse_for(ruling, config)) add_to(excuses, *words, ranks.without(drained));
  }
  std::vector<std::string> lines;
  for (const auto& [words, ranks] : excuses)
    lines.push_back(fmt::format("{} {}: {}", words.first, fold_hosts(hosts_of(hosts, ranks)), words.second));
  return lines;
}

}  // namespace fabric_check
