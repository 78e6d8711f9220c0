// The invariants about what the check finds, each under the trouble that it can be expected to stand.
#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "tests/simulator/digest.hpp"
#include "tests/simulator/invariants.hpp"
#include "tests/simulator/node_machine.hpp"

namespace fabric_check::simulator {
namespace {

bool all(const auto& range, const auto& holds) { return std::all_of(range.begin(), range.end(), holds); }

bool all_answer(const Schedule& schedule) { return schedule.trouble <= Trouble::mild; }

bool decided(const Run& run, const auto& holds) { return run.enacted.size() == 1 && holds(run.enacted.front()); }

// Blame takes two witnesses. Without them the node is one of a pair that the refusal names.
Judgement names_victim(const Schedule& schedule, const Run& run) {
  if (!decided(run, [](const Verdict& it) { return it.outcome == Outcome::failed; })) return Judgement::broken;
  const Verdict& verdict = run.enacted.front();
  const RankSet named = ranks_where(verdict.findings, [](const Finding& it) { return it.severity == Severity::error; });
  const RankSet victim = RankSet::of(schedule.victim.value());
  if (schedule.cluster.job.size() - schedule.silent.size() < 3) return holds_if(named.has(victim.at(0)));
  return holds_if(named == victim);
}

Judgement dead_node_proved(const Schedule& schedule, const Run& run) {
  if (!schedule.victim || !all_answer(schedule) || !schedule.cluster.job.may_drain || schedule.cluster.job.size() < 3)
    return Judgement::irrelevant;
  return holds_if(decided(run, [&](const Verdict& it) { return proved(it) == RankSet::of(schedule.victim.value()); }));
}

Judgement dead_node_named(const Schedule& schedule, const Run& run) {
  if (!schedule.victim || !all_answer(schedule)) return Judgement::irrelevant;
  return names_victim(schedule, run);
}

Judgement silent_nodes_named(const Schedule& schedule, const Run& run) {
  if (schedule.trouble != Trouble::silence) return Judgement::irrelevant;
  const RankSet answering = RankSet::all(schedule.cluster.job.size()).without(schedule.silent);
  return holds_if(all(answering.list(), [&](int rank) {
    return checks::node_silent.nodes_in(run.nodes[rank].verdict.value_or(Verdict{}).findings) == schedule.silent;
  }));
}

Judgement silence_hides_no_fault(const Schedule& schedule, const Run& run) {
  if (!schedule.victim || schedule.trouble != Trouble::silence || schedule.cluster.job.size() < 3)
    return Judgement::irrelevant;
  return names_victim(schedule, run);
}

// The rails that the job was given, in order. Empty unless they are the same on every node.
std::vector<int> common_rails(const Schedule& schedule, const Run& run) {
  std::set<std::vector<int>> orders;
  for (int rank = 0; rank < schedule.cluster.job.size(); ++rank) {
    const Settlement* settlement = value_of(run.enacted.front().nodes, rank);
    if (settlement != nullptr && settlement->outlined) {
      const std::optional<Verdict>& own = run.nodes[rank].verdict;
      if (!own || !own->decider) continue;
      settlement = value_of(own->nodes, rank);
    }
    if (run.enacted.front().silent.has(rank)) continue;
    if (settlement == nullptr) return {};
    std::vector<int> rails;
    for (const std::string& port : settlement->usable)
      rails.push_back(cable_of(schedule.cluster.nodes[rank], port).rail);
    orders.insert(rails);
  }
  return orders.size() == 1 ? *orders.begin() : std::vector<int>{};
}

// A degraded port gets one ping, whose echo has a tenth of a second to arrive.
bool is_marked_and_slow(const Schedule& schedule, int rail) {
  bool marked = false;
  bool slow = false;
  for (const Node& node : schedule.cluster.nodes) {
    for (std::size_t index = 0; index < node.cables.size(); ++index) {
      if (node.cables[index].rail != rail) continue;
      marked = marked || !node.profile.ports[index].degraded.empty();
      slow = slow || node.cables[index].resolves_in >= 100ms;
    }
  }
  return marked && slow;
}

Judgement uses_working_rails(const Schedule& schedule, const Run& run) {
  const std::vector<int> used = common_rails(schedule, run);
  if (used.empty() || (schedule.lost_rail && contains(used, *schedule.lost_rail))) return Judgement::broken;
  for (int rail = 0; rail < schedule.rails; ++rail) {
    if (rail != schedule.lost_rail && !contains(used, rail) && !is_marked_and_slow(schedule, rail))
      return Judgement::broken;
  }
  return holds_if(all(used, [&](int rail) { return rail < schedule.rails; }));
}

// The loss is on a node that answered, and another did too.
bool could_be_seen(const Schedule& schedule, const RankSet& silent) {
  const std::vector<int> heard = RankSet::all(schedule.cluster.job.size()).without(silent).list();
  return heard.size() > 1 && std::ranges::any_of(heard, [&](int rank) {
           Node node = schedule.cluster.nodes[rank];
           const int rail = schedule.lost_rail.value();
           return node.cable_on(rail).dead || !node.port_on(rail).active();
         });
}

// Under worse trouble the check may not finish, but what it verifies must still be right.
Judgement lost_rail_left_out(const Schedule& schedule, const Run& run) {
  const bool verified = decided(run, [](const Verdict& verdict) { return verdict.verified(); });
  if (!schedule.lost_rail || (!verified && !all_answer(schedule))) return Judgement::irrelevant;
  if (verified && !could_be_seen(schedule, run.enacted.front().silent)) return Judgement::irrelevant;
  return verified ? uses_working_rails(schedule, run) : Judgement::broken;
}

Judgement healthy_fabric_passes(const Schedule& schedule, const Run& run) {
  if (!decided(run, [](const Verdict& it) { return it.verified() && proved(it, Loss::rail).empty(); }))
    return Judgement::broken;
  // A rail that some node has no port for is left out, which is a correction.
  if (schedule.unlike || run.enacted.front().outcome == Outcome::ok) return Judgement::holds;
  return std::ssize(common_rails(schedule, run)) < schedule.rails ? uses_working_rails(schedule, run)
                                                                  : Judgement::broken;
}

Judgement working_fabric_not_refused(const Schedule& schedule, const Run& run) {
  if (!contains(std::array{Damage::none, Damage::lost_rail, Damage::failed_reads}, schedule.damage))
    return Judgement::irrelevant;
  if (schedule.damage == Damage::none && all_answer(schedule)) return healthy_fabric_passes(schedule, run);
  return holds_if(all(run.enacted, [](const Verdict& verdict) { return verdict.outcome != Outcome::failed; }));
}

Judgement broken_fabric_not_passed(const Schedule& schedule, const Run& run) {
  if (!schedule.victim && schedule.damage != Damage::dead_fabric && schedule.damage != Damage::split_fabric)
    return Judgement::irrelevant;
  if (all_answer(schedule))
    return holds_if(decided(run, [](const Verdict& it) { return it.outcome == Outcome::failed; }));
  // Nodes that work together are corrected even if the broken ones are silent, and the verdict then names those.
  return holds_if(all(run.enacted, [&](const Verdict& verdict) {
    return !verdict.verified() || (schedule.victim ? verdict.silent.has(*schedule.victim) : !verdict.silent.empty());
  }));
}

Judgement verdict_reaches_all(const Schedule& schedule, const Run& run) {
  const auto vanishes = [](const auto& mishap) { return mishap.second == Mishap::unreported_loss; };
  const std::map<int, Mishap>& mishaps = schedule.cluster.messaging.mishaps;
  if (!all_answer(schedule) || std::any_of(mishaps.begin(), mishaps.end(), vanishes)) return Judgement::irrelevant;
  return holds_if(all(run.nodes, [](const NodeEnding& node) { return node.verdict && node.verdict->decider; }));
}

}  // namespace

std::vector<Invariant> findings_invariants() {
  return {{"a single dead node is named", dead_node_named},
          {"and is seen twice, for its drain", dead_node_proved},
          {"silent nodes are named", silent_nodes_named},
          {"silent nodes hide no fault", silence_hides_no_fault},
          {"a lost rail is left out alike", lost_rail_left_out},
          {"a working fabric is not refused", working_fabric_not_refused},
          {"a broken fabric does not pass", broken_fabric_not_passed},
          {"the verdict reaches every node", verdict_reaches_all}};
}

}  // namespace fabric_check::simulator
