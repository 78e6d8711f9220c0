#include "core/decide/diagnosis.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/text.hpp"
#include "core/checks/itself/itself.hpp"
#include "core/decide/confirmation.hpp"
#include "core/decide/networks/alternatives.hpp"
#include "core/decide/networks/common_addressing.hpp"
#include "core/decide/networks/lost_rails.hpp"
#include "core/decide/ruling.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_plain_rounds = 4;

// Whether the round probes with each port's own GID and partition, on the usual network.
bool is_plain(const Plan& plan) {
  return plan.purpose == Purpose::probe || (plan.purpose == Purpose::retest && !plan.is_alternative);
}

Plan retest_of(const Round& round, const Assessment& seen, const Choice& choice) {
  return {.purpose = Purpose::retest,
          .nodes = round.summary.heard().within(round.plan.nodes),
          .choice = choice,
          .tcp_passed = !seen.tcp_trouble && choice.network.empty(),
          .lossy = seen.lossy,
          .tries_across = round.plan.tries_across};
}

Grouped<Sighting> with_sharing(const Grouped<Sighting>& sightings, const RankSet& shared) {
  Grouped<Sighting> all;
  for (auto [seen, ranks] : sightings) {
    add_to(all, seen, ranks.without(shared));
    seen.shared = true;
    add_to(all, seen, ranks.within(shared));
  }
  return all;
}

Assessment assess(const Evidence& evidence) {
  const RoundView& view = evidence.view;
  Assessment assessment = assess_profiles(evidence);
  assess_links(evidence, assessment);
  count_lost_rails(view.nodes, evidence.fabric, assessment);
  assessment.sightings = with_sharing(in_context(assessment.sightings, view.nodes), view.round->summary.shared);
  return assessment;
}

// Whether the round probed the job's network on every node. A node may have been silent. Or the plan named no network,
// and two nodes chose other ports than the job's.
bool covers(const RoundView& view) {
  const Round& round = *view.round;
  if (round.summary.heard() != round.plan.nodes) return false;
  if (view.fabric == Fabric::tcp) return true;
  if (round.plan.choice && view.probed_the_choice) return round.plan.choice->fabric == view.fabric;
  return view.any_port([&](const PortView& port) { return port.counts_for(view.fabric) && !port.unprobed.empty(); }) ||
         std::ranges::all_of(round.summary.edges, [&](const auto& edge) { return view.has_echoes(edge.value); });
}

bool leaves_ports_out(const RoundView& view) {
  const auto is_left_out = [&](const PortView& port) {
    return port.fabric == view.fabric && port.active() && !port.withheld() &&
           (port.ignored || port.benched || (!port.aside && port.access));
  };
  return view.any_port(is_left_out) || view.any_echoes([](const EdgeResult& edge) { return edge.has_loss(); });
}

// Whether the only trouble is on degraded rails, which earlier checks have already probed in full.
bool loses_only_known_rails(const RoundView& view, const Assessment& assessment) {
  return !assessment.lossy.empty() && !assessment.failed() && !assessment.tcp_trouble &&
         !view.any_echoes([](const EdgeResult& edge) { return edge.has_loss() && !edge.known_loss; });
}

// The first alternative that passes becomes the diagnosis. One that has not been tried yet asks for a round.
void try_alternatives(const Job& job, const std::vector<Round>& rounds, const RoundView& plain, Diagnosis& diagnosis) {
  for (const Choice& other : alternatives(plain, diagnosis.choice, diagnosis.assessment)) {
    Plan plan = retest_of(*plain.round, diagnosis.assessment, other);
    plan.is_alternative = true;
    const auto found =
        std::find_if(rounds.begin(), rounds.end(), [&](const Round& round) { return round.plan == plan; });
    if (found == rounds.end()) {
      diagnosis.further = NextRound{plan};
      return;
    }
    const RoundView tried = view_of(*found, other);
    Assessment result = assess({job, tried, other});
    if (result.failed() || result.incomplete || !result.lossy.empty() || !covers(tried)) continue;
    if (result.firewalled && !other.network.empty()) continue;
    result.firewalled = diagnosis.assessment.firewalled;
    result.sightings = confirmed(result.sightings, diagnosis.assessment.sightings);
    merge_into(result.findings, addressing_mismatches(plain.nodes, other.fabric));
    for (auto [finding, ranks] : diagnosis.assessment.findings) {
      finding.severity = std::min(finding.severity, Severity::warning);
      if (!other.network.empty()) result.report(finding, ranks);
    }
    diagnosis.basis = static_cast<int>(found - rounds.begin());
    diagnosis.view = tried;
    diagnosis.assessment = result;
    if (other.gid_kind) diagnosis.choice.gid_kind = other.gid_kind;
    diagnosis.choice.ports_left_out = leaves_ports_out(tried);
    diagnosis.choice.pkey = other.pkey;
    diagnosis.choice.address = other.address;
    diagnosis.choice.connects = other.connects;
    diagnosis.choice.network = other.network;
    return;
  }
}

bool trouble_is_new(const RoundView& last, const Assessment& now, const Assessment& before) {
  if (loses_only_known_rails(last, now)) return false;
  if (!now.lossy.empty() && before.lossy.empty()) return true;
  // The previous round ran without the late nodes, so its trouble does not confirm this failure.
  if (last.round->plan.awaits_late && now.failed()) return true;
  return now.troubled() && !before.troubled() && familiar_firewall(*last.round, now) == nullptr;
}

// Whether the last round has a loss that still needs a second sighting. A new loss needs none if the losses that were
// seen twice already refuse the job.
bool has_new_loss(const Evidence& last, const Assessment& now, const Evidence& before) {
  if (now.lossy.empty() || loses_only_known_rails(last.view, now)) return false;
  const Evidence repeated = with_repeated_losses(last, before);
  return repeated.links.size() < last.links.size() && !(now.failed() && assess(repeated).failed());
}

// Assesses a round whose trouble no second round has confirmed. Only what the nodes report about themselves counts.
Assessment without_probes(const Job& job, const RoundView& view, const Choice& choice) {
  Assessment assessment = assess_profiles(Evidence{job, view, choice});
  // A benched port is lost only according to an old mark, and an old mark must never refuse a job.
  if (!view.any_port([](const PortView& port) { return port.benched; }))
    count_lost_rails(view.nodes, choice.fabric, assessment);
  assessment.sightings = in_context(assessment.sightings, view.nodes);
  assessment.incomplete = true;
  if (!assessment.failed()) {
    assessment.report(incomplete_check("a probe failed, and no time was left to retest"), view.round->plan.nodes);
  }
  return assessment;
}

// Whether the round left something unprobed. A retest that refuses the job is not repeated for unfinished probes.
bool has_gaps_to_fill(const RoundView& view, const Assessment& assessment) {
  if (!covers(view)) return true;
  return assessment.incomplete && (view.round->plan.purpose == Purpose::probe || !assessment.failed());
}

// Whether ports that had answered fell silent during the round. Such a round blames no node. But a partner that was
// only delayed looks the same, so another round may still find a faulty node.
bool saw_outage(const RoundView& view) {
  return view.any_echoes([](const EdgeResult& edge) { return edge.all_fell_silent; });
}

// Diagnoses from the last of the `plain` rounds. The round before it is used to confirm faults.
Diagnosis diagnose_from(const Job& job, const std::vector<Round>& rounds, const std::vector<int>& plain,
                        const NetworkRequest& request) {
  const Round& round = rounds[plain.back()];
  const Choice choice = first_choice(round, request);
  const RoundView last = view_of(round, choice);
  const Evidence evidence{job, last, choice};
  const Assessment now = assess(evidence);
  Assessment before;
  bool seen_once = false;
  if (plain.size() > 1) {
    const RoundView earlier = view_of(rounds[plain[plain.size() - 2]], choice);
    const Evidence earlier_evidence{job, earlier, choice};
    before = assess(earlier_evidence);
    seen_once = has_new_loss(evidence, now, earlier_evidence);
  }
  seen_once = seen_once || trouble_is_new(last, now, before);
  Diagnosis diagnosis{plain.back(), choice, last, seen_once ? without_probes(job, last, choice) : now};
  Assessment& standing = diagnosis.assessment;
  standing.sightings = confirmed(standing.sightings, before.sightings);

  const bool may_retest = plain.size() < max_plain_rounds;
  NextRound retest{.plan = retest_of(round, now, network_part(choice)), .after_pause = now.troubled()};
  // A silent node gets its own finding, so it does not make the assessment incomplete here.
  const bool all_heard = round.summary.heard() == round.plan.nodes;
  if (all_heard && !covers(last)) standing.incomplete = true;
  if (may_retest && (seen_once || has_gaps_to_fill(last, now))) {
    if (all_heard) standing.incomplete = true;
    diagnosis.further = retest;
    return diagnosis;
  }
  if (standing.troubled() && !loses_only_known_rails(last, now)) try_alternatives(job, rounds, last, diagnosis);
  if (diagnosis.further) return diagnosis;
  if (!standing.failed()) note_lost_rails(diagnosis.view, standing.findings, diagnosis.choice);

  const bool needs_a_round = job.may_drain && !needing_a_round(standing.sightings, job.policy).empty();
  const bool drain_in_doubt = job.may_drain && standing.failed() && (needs_a_round || saw_outage(last));
  if (round.summary.has_revived(Bench::degraded)) {
    retest.after_pause = false;
    diagnosis.further = retest;
  } else if (may_retest && drain_in_doubt) {
    retest.only_confirms = true;
    diagnosis.further = retest;
  } else if (needs_a_round && plain.size() == 1) {
    // A port that is Down beside working ports may cause no lost echo, so nothing else would ask for a second look.
    retest.after_pause = true;
    diagnosis.further = retest;
  }
  return diagnosis;
}

bool sees_refused_node_pass(const Job& job, const Round& round, const Diagnosis& earlier) {
  const RankSet refused = ranks_where(earlier.assessment.findings,
                                      [](const Finding& finding) { return finding.severity == Severity::error; });
  const RoundView chosen = view_of(round, earlier.choice);
  const std::vector<Link> links = Evidence{job, chosen, earlier.choice}.links;
  return std::any_of(links.begin(), links.end(), [&](const Link& link) {
    const EdgeResult& edge = *link.result;
    const bool passes = earlier.choice.fabric == Fabric::tcp ? edge.connections_passed > 0 : edge.carries_traffic();
    return passes && (refused.has(link.prober) || refused.has(link.target));
  });
}

// An unfinished round does not cancel what the two rounds before it confirmed, unless a refused node passes in it.
Diagnosis diagnose_despite_gaps(const Job& job, const std::vector<Round>& rounds, std::vector<int> plain,
                                const NetworkRequest& request) {
  Diagnosis latest = diagnose_from(job, rounds, plain, request);
  const Round& last = rounds[plain.back()];
  const bool has_gaps =
      latest.assessment.incomplete || !rounds[plain.front()].plan.nodes.without(last.summary.heard()).empty();
  if (plain.size() < 3 || !has_gaps || !unfit_nodes(latest.assessment.sightings).empty()) return latest;

  plain.pop_back();
  Diagnosis earlier = diagnose_despite_gaps(job, rounds, plain, request);
  const bool was_only_to_confirm = earlier.further && earlier.further->only_confirms;
  const bool refused = earlier.assessment.failed();
  const bool says_more = latest.assessment.failed() ? refused && !unfit_nodes(earlier.assessment.sightings).empty()
                                                    : refused || was_only_to_confirm;
  if (!says_more || sees_refused_node_pass(job, last, earlier)) return latest;
  earlier.further = latest.further;
  return earlier;
}

Diagnosis yet_to_probe(const std::vector<Round>& rounds, int basis, const Choice& choice) {
  Diagnosis diagnosis{basis, choice, view_of(rounds[basis], choice)};
  diagnosis.assessment.incomplete = true;
  diagnosis.assessment.report(incomplete_check("no time was left to try the job's network"), rounds[basis].plan.nodes);
  diagnosis.further = NextRound{retest_of(rounds[basis], {}, network_part(choice))};
  return diagnosis;
}

}  // namespace

std::vector<int> plain_rounds(const std::vector<Round>& rounds, int first_attempt, int last_attempt) {
  std::vector<int> plain;
  for (int i = 0; i < std::ssize(rounds); ++i) {
    const Plan& plan = rounds[i].plan;
    const int attempt = plan.choice ? plan.choice->attempt : 0;
    if (is_plain(plan) && attempt >= first_attempt && attempt <= last_attempt) plain.push_back(i);
  }
  return plain;
}

std::optional<Providers> common_providers(const Grouped<Profile>& profiles) {
  std::map<std::string, std::size_t> working_in;  // Every provider that any node lists.
  std::map<std::string, BrokenProvider> broken;
  std::size_t looked = 0;
  for (const auto& [profile, ranks] : profiles) {
    if (!profile.providers) continue;
    ++looked;
    for (const std::string& name : profile.providers->working) ++working_in[name];
    for (const std::string& name : profile.providers->untested) working_in.try_emplace(name);
    for (const BrokenProvider& provider : profile.providers->broken) broken.try_emplace(provider.name, provider);
  }
  if (looked == 0) return std::nullopt;
  Providers common;
  for (const auto& [name, provider] : broken) common.broken.push_back(provider);
  for (const auto& [name, count] : working_in) {
    if (broken.contains(name)) continue;
    std::vector<std::string>& list = count == looked ? common.working : common.untested;
    list.push_back(name);
  }
  return common;
}

Choice first_choice(const Round& round, const NetworkRequest& request) {
  const Summary& summary = round.summary;
  Choice choice = choose_network(summary.profiles, request);
  const RoundView view = view_of(round, choice);
  choice.gid_kind = agreed_gid_kind(view.nodes, choice.fabric);
  choice.connects = view.any_port([&](const PortView& port) { return port.ready_for(view.fabric) && port.connects; });
  choice.duplicate_addresses = duplicate_addresses(summary);
  choice.providers = common_providers(summary.profiles);
  choice.ports_left_out = leaves_ports_out(view);
  return choice;
}

Diagnosis diagnose_network(const Job& job, const std::vector<Round>& rounds, const NetworkRequest& request) {
  const std::vector<int> so_far = plain_rounds(rounds, 0, request.attempt);
  std::vector<int> plain = plain_rounds(rounds, request.attempt, request.attempt);
  if (request.attempt > 0) {
    const Choice choice = first_choice(rounds[so_far.back()], request);
    // Every round also probes TCP, so the rounds of earlier attempts count too.
    if (choice.fabric == Fabric::tcp) plain = so_far;
    if (plain.empty()) return yet_to_probe(rounds, so_far.back(), choice);
  }
  return diagnose_despite_gaps(job, rounds, plain, request);
}

}  // namespace fabric_check
