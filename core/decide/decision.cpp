#include "core/decide/decision.hpp"

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "core/checks/access/access.hpp"
#include "core/checks/traffic/traffic.hpp"
#include "core/decide/load/tournament.hpp"
#include "core/decide/network_search.hpp"
#include "core/decide/networks/paths.hpp"
#include "core/decide/networks/port_roles.hpp"
#include "core/decide/site_policy.hpp"
#include "core/decide/sitting.hpp"
#include "core/decide/topology.hpp"
#include "core/model/memlock.hpp"

namespace fabric_check {
namespace {

const Round* find_round(std::span<const Round> rounds, Purpose purpose) {
  const auto found =
      std::find_if(rounds.begin(), rounds.end(), [&](const Round& round) { return round.plan.purpose == purpose; });
  return found == rounds.end() ? nullptr : &*found;
}

// Whether degraded ports may get one ping instead of a full probe. They may not if a lost rail could refuse the job or
// drain the node, because an old mark is too weak a proof for that.
bool may_bench(const Job& job) {
  return !job.patient && !job.options.full && job.options.rails == 0 && job.policy.on_degraded == OnDegraded::warn &&
         !job.policy.refuses_for_some_finding();
}

bool has_quorum(const Job& job, const Round& first) { return is_quorum(job, first.summary.heard(), first.leader); }

RankSet silent_in(const Job& job, std::span<const Round> rounds) {
  RankSet silent;
  for (const Round& round : rounds) silent.merge(RankSet::all(job.size()).without(round.summary.heard()));
  return silent;
}

// The settle round is skipped if the nodes are identical, all passed, and none would change a variable.
bool needs_settling(const Job& job, const Round& basis, const Diagnosis& diagnosis) {
  const Grouped<Profile>& profiles = basis.summary.profiles;
  return diagnosis.choice.asked != job.options.fabric.has_value() || diagnosis.choice.has_lost_rail ||
         diagnosis.choice.rails_apart || std::ranges::any_of(diagnosis.choice.paths, &TriedPath::silent) ||
         diagnosis.choice.names_mislead || job.options.verbose || job.options.full || profiles.size() != 1 ||
         profiles.front().value.would_change || basis.plan.purpose != Purpose::probe ||
         !diagnosis.assessment.lossy.empty() || !diagnosis.choice.duplicate_addresses.empty() ||
         diagnosis.view.any_port([](const PortView& port) { return port.benched; });
}

// `verbose`, `full` and `test` list each node's ports, so they need every settlement in full.
Plan settling_plan(const Job& job, const RankSet& nodes, const Choice& choice, int basis) {
  const bool lists_all = job.options.verbose || job.options.full || job.patient;
  return {.purpose = Purpose::settle, .nodes = nodes, .choice = choice, .basis = basis, .may_outline = !lists_all};
}

// Whether each node of a later step may judge the job's variables by itself. If the site's policy could refuse the step
// for a variable, the nodes must decide together.
bool are_alike(const Job& job, const Summary& first, const Verdict& verdict) {
  return ranks_in(first.profiles) == RankSet::all(job.size()) && !first.likeness.differs && verdict.nodes.size() == 1 &&
         verdict.observers.empty() && !job.policy.refuses_for_some_finding();
}

bool links_only(const Assessment& assessment) { return !checks::port_not_probed.nodes_in(assessment.findings).empty(); }

Grouped<Settlement> unsettled_nodes(const RoundView& view, const Choice& choice, const Grouped<Finding>& findings) {
  const Fabric fabric = choice.fabric;
  const RankSet lossy = ranks_where(findings, is_lost_echo);
  Grouped<Settlement> nodes;
  for (const auto& [profile, ranks] : view.nodes) {
    add_to(nodes, plain_settlement(profile, choice, ready_ports(profile, fabric)), ranks.without(lossy));
    for (const int rank : ranks.within(lossy).list()) {
      std::vector<std::string> usable = ready_ports(profile, fabric);
      for (const auto& [finding, named] : findings) {
        if (!is_lost_echo(finding) || !named.has(rank)) continue;
        // A finding that names no port is about whole nodes, so none of their ports is usable.
        if (finding.port.empty()) usable.clear();
        std::erase(usable, finding.port);
      }
      add_to(nodes, plain_settlement(profile, choice, usable), RankSet::of(rank));
    }
  }
  return nodes;
}

bool is_refused(Verdict verdict, const Policy& policy) {
  apply_policy(policy, verdict);
  return Assessment::has_severity(verdict.findings, Severity::error);
}

// `test` and `full` report on each node, so a silent node leaves them incomplete.
bool needs_every_node(const Job& job) { return job.patient || job.options.full; }

Verdict finish(const Job& job, std::span<const Round> rounds, Verdict verdict, bool incomplete) {
  verdict.decider = rounds.front().leader;
  verdict.silent = silent_in(job, rounds);
  add_to(verdict.findings, silent_node(), verdict.silent);
  verdict.observers = ranks_where(rounds.front().summary.profiles, [](const Profile& node) { return node.observing; });
  verdict.alike = are_alike(job, rounds.front().summary, verdict);
  add_provider_findings(rounds.front().summary, verdict);
  conclude(verdict, job.options, job.policy, incomplete || (needs_every_node(job) && !verdict.silent.empty()));
  if (!verdict.verified()) {
    for (auto& [node, ranks] : verdict.nodes) node.changes.clear();
  }
  return verdict;
}

std::variant<NextRound, Verdict> decide_from_stored(const Job& job, std::span<const Round> rounds, TimeLeft time) {
  const Summary& summary = rounds.front().summary;
  const RankSet everyone = RankSet::all(job.size());
  const RankSet having = ranks_where(summary.profiles, [](const Profile& node) { return node.has_stored_result; });
  Verdict verdict{.choice = job.stored, .coverage = "the job's stored result"};
  verdict.choice->providers = common_providers(summary.profiles);
  const PathFindings paths = try_paths(job, rounds, rounds.front(), *verdict.choice);
  verdict.choice->paths = paths.tried;
  const bool has_settled = find_round(rounds, Purpose::settle) != nullptr;
  if (!has_settled && time != TimeLeft::none) {
    const bool all_have_it = having == everyone.without(job.absent);
    if (all_have_it && paths.further && time == TimeLeft::ample) return *paths.further;
    if (all_have_it) return NextRound{settling_plan(job, having, *verdict.choice, 0)};
    if (job.may_probe && summary.heard() == everyone && time == TimeLeft::ample)
      return NextRound{{.purpose = Purpose::probe, .nodes = everyone, .benches_degraded = may_bench(job)}};
  }
  Assessment assessment;
  report_unread(summary, assessment);
  verdict.findings = assessment.findings;
  merge_into(verdict.findings, paths.findings);
  verdict.nodes = rounds.back().summary.settlements;
  for (const auto& [profile, ranks] : summary.profiles) {
    if (verdict.choice->fabric == Fabric::tcp || !is_repairable(profile.memlock)) continue;
    add_to(verdict.findings, repaired_memlock(profile.memlock), ranks);
  }
  return finish(job, rounds, verdict, !has_settled);
}

// The nodes that did not answer the first probe round, except those that the job has already given up on.
RankSet late_nodes(const Job& job, std::span<const Round> rounds) {
  const Round* probed = find_round(rounds, Purpose::probe);
  if (probed == nullptr) return {};
  return RankSet::all(job.size()).without(job.absent).without(probed->summary.heard());
}

NextRound wait_for_late_nodes(const Job& job) {
  Plan plan = first_plan(job);
  plan.purpose = Purpose::probe;
  plan.awaits_late = true;
  return {plan};
}

// The verdict as far as the probes decide it, before any node has settled.
Verdict diagnosed(const Job& job, const Diagnosis& diagnosis, const Round& probed) {
  const Assessment& assessment = diagnosis.assessment;
  Verdict verdict{.choice = diagnosis.choice,
                  .findings = assessment.findings,
                  .nodes = unsettled_nodes(diagnosis.view, diagnosis.choice, assessment.findings),
                  .coverage = coverage_of(job.size(), job.options) +
                              (links_only(assessment) ? ", over TCP; of the fabric only the links" : ""),
                  .sightings = assessment.sightings,
                  .firewalled = assessment.firewalled};
  if (diagnosis.choice.rails_apart && needs_every_node(job))
    add_to(verdict.findings, separate_rails(), ranks_in(diagnosis.view.nodes));
  for (const auto& [finding, ranks] : probed.summary.name_findings) {
    // The name check makes only one connection. If the probes lost connections too, their findings say more.
    if (!checks::tcp_unreachable.made(finding) || !assessment.tcp_trouble) add_to(verdict.findings, finding, ranks);
  }
  return verdict;
}

// Continues the check of a job that may run: first the settle round, then the rounds of `full`.
std::variant<NextRound, Verdict> settle(const Job& job, std::span<const Round> rounds, const Round& basis,
                                        Verdict verdict, TimeLeft time) {
  const Choice choice = verdict.choice.value();
  const Round* settled = find_round(rounds, Purpose::settle);
  if (settled == nullptr && time != TimeLeft::none)
    return NextRound{settling_plan(job, basis.plan.nodes, choice, basis.number)};
  const std::optional<NextRound> next = settled == nullptr ? std::nullopt : next_load_round(job, rounds, settled->plan);
  if (next && time == TimeLeft::ample) return *next;

  bool incomplete = settled == nullptr || (next && !next->only_confirms);
  if (incomplete) add_to(verdict.findings, incomplete_check("the deadline passed"), basis.plan.nodes);
  if (settled != nullptr) verdict.nodes = settled->summary.settlements;
  if (job.options.full) verdict = with_tournament(job, rounds, std::move(verdict), incomplete);
  return finish(job, rounds, verdict, incomplete);
}

bool is_unknown(const std::variant<NextRound, Verdict>& decided) {
  const Verdict* verdict = std::get_if<Verdict>(&decided);
  return verdict != nullptr && verdict->outcome == Outcome::unknown;
}

// `late` are the nodes that may still be waited for.
std::variant<NextRound, Verdict> decide_in(const Job& job, const Sitting& sitting, TimeLeft time, const RankSet& late) {
  const std::span<const Round> rounds = sitting.own();
  const bool may_wait = !late.empty() && time == TimeLeft::ample && find_round(rounds, Purpose::settle) == nullptr;
  if (!has_quorum(job, rounds.front())) {
    if (may_wait) return wait_for_late_nodes(job);
    return undecided(silent_node(), silent_in(job, rounds));
  }
  const Round* probed = find_round(rounds, Purpose::probe);
  if (probed == nullptr) return decide_from_stored(job, rounds, time);

  Diagnosis diagnosis = diagnose(job, sitting.rounds);
  diagnosis.choice.names_mislead = !checks::name_wrong.nodes_in(probed->summary.name_findings).empty();
  if (diagnosis.further && time == TimeLeft::ample) return *diagnosis.further;

  const Round& basis = sitting.rounds[diagnosis.basis];
  Verdict verdict = diagnosed(job, diagnosis, *probed);
  // Rails are worked out along the round's tree. A silent node cuts that tree in two, so the rails are not known.
  const bool incomplete = diagnosis.assessment.incomplete || basis.summary.heard() != basis.plan.nodes;
  if (is_refused(verdict, job.policy)) return finish(job, rounds, verdict, incomplete);
  if (may_wait) return wait_for_late_nodes(job);
  const bool lacks_nodes = needs_every_node(job) && !silent_in(job, rounds).empty();
  if (incomplete || lacks_nodes) return finish(job, rounds, verdict, incomplete);
  const PathFindings paths = try_paths(job, rounds, basis, diagnosis.choice);
  if (paths.further && time == TimeLeft::ample && find_round(rounds, Purpose::settle) == nullptr) return *paths.further;
  diagnosis.choice.paths = paths.tried;
  verdict.choice = diagnosis.choice;
  merge_into(verdict.findings, paths.findings);
  if (!needs_settling(job, basis, diagnosis)) return finish(job, rounds, verdict, false);
  return settle(job, rounds, basis, verdict, time);
}

}  // namespace

bool is_quorum(const Job& job, const RankSet& nodes, int leader) {
  return 2 * nodes.size() + (leader == 0 ? 1 : 0) > job.size();
}

Plan first_plan(const Job& job) {
  Plan plan{.purpose = job.stored ? Purpose::recall : Purpose::probe,
            .nodes = RankSet::all(job.size()).without(job.absent),
            .benches_degraded = !job.stored && may_bench(job),
            .tries_across = needs_every_node(job)};
  if (job.options.fabric) plan.choice = Choice{.fabric = *job.options.fabric, .asked = true, .retries_silent = true};
  return plan;
}

std::variant<NextRound, Verdict> decide(const Job& job, const std::vector<Round>& rounds, TimeLeft time) {
  const std::optional<Sitting> late = late_sitting(rounds);
  const Sitting early = early_sitting(rounds);
  if (!late) return decide_in(job, early, time, late_nodes(job, rounds));
  const bool stands_without = has_quorum(job, early.own().front());
  const bool has_newcomers = !late->own().front().summary.heard().within(silent_in(job, early.own())).empty();
  if (!stands_without) return decide_in(job, *late, time, {});
  // The result of the first sitting stands, unless the second sitting finds out more.
  auto without_late = decide_in(job, early, std::min(time, TimeLeft::to_settle), {});
  if (!has_newcomers || find_round(early.own(), Purpose::settle) != nullptr) return without_late;
  auto with_late = decide_in(job, *late, time, {});
  const bool has_settled = find_round(late->own(), Purpose::settle) != nullptr;
  return is_unknown(with_late) && !is_unknown(without_late) && !has_settled ? without_late : with_late;
}

Verdict undecided(const Finding& why, const RankSet& ranks) {
  Verdict verdict;
  add_to(verdict.findings, why, ranks);
  return verdict;
}

Settlement plain_settlement(const NodeView& node, const Choice& choice, std::vector<std::string> usable) {
  const RailCount rails{static_cast<int>(usable.size()), count_rails(node, choice.fabric)};
  return {.ports = describe_ports(node, choice), .usable = std::move(usable), .rails = rails};
}

void add_provider_findings(const Summary& summary, Verdict& verdict) {
  const bool steered = !ranks_where(verdict.nodes, [](const Settlement& node) {
                          return std::any_of(node.changes.begin(), node.changes.end(),
                                             [](const Change& change) { return change.name.ends_with("I_PROVIDER"); });
                        }).empty();
  for (const auto& [profile, ranks] : summary.profiles) {
    if (!profile.providers) continue;
    for (const BrokenProvider& broken : profile.providers->broken) {
      add_to(verdict.findings, broken_provider(broken, steered), ranks);
    }
  }
}

}  // namespace fabric_check
