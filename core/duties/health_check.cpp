#include "core/duties/health_check.hpp"

#include "core/base/text.hpp"
#include "core/duties/enacting.hpp"
#include "core/duties/recording.hpp"
#include "core/duties/returning.hpp"
#include "core/policy/drains/resuming.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/partition_settings.hpp"
#include "core/policy/records/node_marks.hpp"

namespace fabric_check {
namespace {

// If the controller does not answer, assume that the node is in every partition.
std::vector<std::string> own_partitions(const Duty& duty) {
  const auto all = duty.ask_controller(duty.limit(comment_share), [duty] { return duty.controller->partitions(""); });
  if (!all) return all_partitions(duty.config);
  std::vector<std::string> names;
  for (const auto& [name, nodes] : *all) {
    if (contains(nodes, duty.node)) names.push_back(name);
  }
  return names;
}

Duty with_settings(Duty duty, Config settings) {
  duty.config = std::move(settings);
  return duty;
}

// Somebody may have overwritten the Comment, and a node with no history has not read its Comment yet.
bool must_look_at_slurm(const Duty& duty, const History& history) {
  // A warning that names no port is often true of all nodes, for years.
  const auto is_urgent = [](const Mark& mark) {
    return mark.shows_loss() || (mark.shows_finding() && !mark.port.empty());
  };
  return !history.published || std::ranges::any_of(marks_of(history), is_urgent) || !duty.own->is_known_undrained();
}

History history_of_this_boot(OwnNode& own) {
  History history = own.history();
  const Boot boot = own.boot();
  if (history.boot_id == boot.id) return history;
  return own.update_history(
      [&](History known) { return brought_up_to(std::move(known), boot, own.wall_clock(), true); });
}

}  // namespace

Verdict check_health(const Duty& duty) {
  const Config& site = duty.config;
  History known = history_of_this_boot(*duty.own);
  // A drained node asks Slurm first, because a resume by hand changes how the check judges the past. Any other node
  // checks first, because libslurm may end the process.
  const bool looks_first = known.drain.has_value();
  if (looks_first) known = sync_with_slurm(duty, std::move(known));
  NodeCheck check = check_own_node(duty, known, strictest_settings(site, all_partitions(site)).policy);
  if (!looks_first && must_look_at_slurm(duty, known)) known = sync_with_slurm(duty, std::move(known));

  const bool may_act = !check.verdict.sightings.empty() || known.drain;
  const auto partitions = may_act && !site.partitions.empty() ? own_partitions(duty) : Hosts{};
  const Duty mild = with_settings(duty, mildest_settings(site, partitions));
  const Duty strict = with_settings(duty, strictest_settings(site, partitions));
  const Verdict strictly = under_policy(check.verdict, strict.config.policy);
  check.verdict = under_policy(check.verdict, mild.config.policy);
  if (mild.config.mode != Mode::off) check.verdict = enact(mild, {check.hosts}, {}, check.verdict, duty.records_time());

  const History history = record_check(mild, check, [&](History entered) {
    // A job's prolog may have drained the node meanwhile.
    if (!entered.drain || entered.drains != known.drains) return entered;
    const bool passes = passes_own_check(strictly, check.profile, entered, strict.config.policy);
    entered.drain->passes = passes ? std::min(entered.drain->passes + 1, passes_to_resume) : 0;
    return entered;
  });
  if (history.drain && strict.config.mode != Mode::off) resume_if_due(strict, history);
  return check.verdict;
}

}  // namespace fabric_check
