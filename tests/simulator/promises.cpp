// The invariants that every schedule must keep. They are judged by what the simulation did, not by what the check saw.
#include <algorithm>

#include "core/base/text.hpp"
#include "core/exchange/outlines.hpp"
#include "tests/simulator/invariants.hpp"

namespace fabric_check::simulator {
namespace {

bool is_healthy(const Schedule& schedule, int rank) {
  const std::vector<Episode>& episodes = schedule.cluster.nodes[rank].episodes;
  const auto only_unreadable = [](const Episode& episode) { return episode.ailment == Ailment::unreadable; };
  return rank != schedule.victim && std::all_of(episodes.begin(), episodes.end(), only_unreadable);
}

bool condemns(const Ruling& ruling) {
  return ruling.loss == Loss::node && ruling.action != Action::none && ruling.excuse != Excuse::never_worked;
}

// Those that were drained, and those that only the budget, a shared node or the controller kept from it.
RankSet condemned(const Schedule& schedule, const Run& run) {
  RankSet ranks;
  for (const std::string& node : run.scheduler.drained()) {
    if (const auto rank = rank_of(schedule.cluster.job.hosts, node)) ranks.insert(*rank);
  }
  if (!schedule.cluster.job.may_drain) return ranks;
  for (const Verdict& verdict : run.enacted) ranks.merge(ranks_where(verdict.rulings, condemns));
  return ranks;
}

// A cut in the fabric left it without a reply from any node, for two whole rounds.
bool is_cut_off(const Schedule& schedule, const Run& run, int rank) {
  if (schedule.damage != Damage::split_fabric || run.enacted.empty()) return false;
  return run.rounds_without_echo(rank) >= 2;
}

Judgement no_healthy_node_drained(const Schedule& schedule, const Run& run) {
  return holds_if(std::ranges::all_of(condemned(schedule, run).list(), [&](int rank) {
    return !is_healthy(schedule, rank) || is_cut_off(schedule, run, rank);
  }));
}

bool could_show_as(Ailment ailment, const std::string& code) {
  if (code == "link-down") return ailment == Ailment::down;
  if (code == "fabric-missing") return ailment == Ailment::vanished;
  if (code == "expect-ports") return ailment == Ailment::down || ailment == Ailment::vanished;
  // Lost echoes. A link may also go down after its node has read its state.
  return ailment != Ailment::unreadable;
}

// In how many of the rounds that port had an ailment that could show as that finding.
int sightings(const Node& node, int port, const std::string& code, const std::vector<Span>& looks) {
  const auto ailing_in = [&](const Span& look) {
    return std::any_of(node.episodes.begin(), node.episodes.end(), [&](const Episode& episode) {
      return episode.port == port && could_show_as(episode.ailment, code) && episode.span.begin <= look.end &&
             look.begin < episode.span.end;
    });
  };
  return static_cast<int>(std::count_if(looks.begin(), looks.end(), ailing_in));
}

bool was_there_twice(const Node& node, const Finding& finding, const std::vector<Span>& looks) {
  const std::vector<PortFacts>& ports = node.profile.ports;
  const auto named =
      std::find_if(ports.begin(), ports.end(), [&](const PortFacts& port) { return port.label() == finding.port; });
  // A port that never had a cable is named only when the others are gone, so that is what must have been there twice.
  const bool names_culprit = named != ports.end() && named->active() && finding.code != "expect-ports";
  const std::string code = finding.code == "link-down" && !names_culprit ? "fabric-missing" : finding.code;
  for (int port = 0; port < std::ssize(ports); ++port) {
    if (names_culprit ? port != named - ports.begin() : !ports[port].active()) continue;
    if (sightings(node, port, code, looks) >= 2) return true;
  }
  return false;
}

Judgement no_drain_on_one_sighting(const Schedule& schedule, const Run& run) {
  if (!schedule.cluster.job.may_drain || run.enacted.empty()) return holds_if(condemned(schedule, run).empty());
  const Verdict& verdict = run.enacted.front();
  const std::vector<Span>& looks = run.looks.at(verdict.decider.value());
  for (const auto& [fault, ranks] : verdict.rulings) {
    if (!condemns(fault)) continue;
    for (const int rank : ranks.list()) {
      const bool lasting = rank == schedule.victim || is_cut_off(schedule, run, rank);
      if (lasting ? looks.size() < 2 : !was_there_twice(schedule.cluster.nodes[rank], fault.finding, looks))
        return Judgement::broken;
    }
  }
  return Judgement::holds;
}

Judgement drains_within_budget(const Schedule& schedule, const Run& run) {
  const DrainBudget& budget = schedule.cluster.max_drained;
  const auto before = std::ssize(schedule.cluster.scheduler.drained());
  return holds_if(budget.percent ||
                  std::ssize(run.scheduler.drained()) <= std::max<std::ptrdiff_t>(before, budget.amount));
}

// Each node that it had, or a like one in its place.
bool can_still_run(const SchedulerState& state) {
  const QueuedJob& job = state.job.queued;
  std::map<std::string, int> surplus;  // By kind.
  for (const PoolNode& node : state.pool) {
    const bool excluded = contains(job.excluded, node.name);
    if (excluded && contains(job.required, node.name)) return false;
    surplus[node.kind] += (excluded ? 0 : 1) - (contains(state.job.allocated, node.name) ? 1 : 0);
  }
  return std::all_of(surplus.begin(), surplus.end(), [](const auto& kind) { return kind.second >= 0; });
}

Judgement no_lost_job(const Schedule& schedule, const Run& run) {
  const SchedulerState& state = run.scheduler;
  const bool refused =
      schedule.cluster.job.may_drain && !run.enacted.empty() && run.enacted[0].outcome == Outcome::failed;
  if (!refused && schedule.damage == Damage::none) return holds_if(state.calls.empty());
  if (!refused)
    return holds_if(state.job.running &&
                    state.job.queued.admin_comment == schedule.cluster.scheduler.job.queued.admin_comment);
  if (state.failed || !can_still_run(state)) return Judgement::broken;
  if (!state.job.running)
    return holds_if(!state.held && state.job.requeueable == schedule.cluster.scheduler.job.requeueable);
  // The job is still on its nodes. Its batch step must then find the refusal.
  const Node& decider = schedule.cluster.nodes[run.enacted[0].decider.value()];
  const bool is_prompt =
      schedule.cluster.controller_latency <= 200ms && decider.stall_length == 0s && decider.inspection_takes == 0s;
  return holds_if(!is_prompt && !run.enacted[0].waived);
}

// Where the verdict has only an outline of a node's settlement, that node puts its own in.
bool is_copy_of(const Verdict& enacted, const Verdict& copy, int rank) {
  const Settlement* own = value_of(copy.nodes, rank);
  return copy == (own == nullptr ? enacted : with_own_settlement(enacted, rank, *own));
}

Judgement no_two_verdicts(const Schedule& /*schedule*/, const Run& run) {
  for (int rank = 0; rank < std::ssize(run.nodes); ++rank) {
    const std::optional<Verdict>& verdict = run.nodes[rank].verdict;
    if (!verdict) continue;
    const bool agrees = verdict->decider ? !run.enacted.empty() && is_copy_of(run.enacted.front(), *verdict, rank)
                                         : verdict->outcome == Outcome::unknown;
    if (!agrees) return Judgement::broken;
  }
  return holds_if(run.enacted.size() <= 1);
}

Judgement no_missed_deadline(const Schedule& /*schedule*/, const Run& run) {
  const auto in_time = [](const NodeEnding& node) { return !node.overdue && (node.died || node.verdict); };
  return holds_if(std::all_of(run.nodes.begin(), run.nodes.end(), in_time));
}

}  // namespace

std::vector<Invariant> promises() {
  return {{"no healthy node is drained", no_healthy_node_drained},
          {"no drain on one sighting", no_drain_on_one_sighting},
          {"no drain past the budget", drains_within_budget},
          {"no job is lost", no_lost_job},
          {"no two verdicts", no_two_verdicts},
          {"no missed deadline", no_missed_deadline}};
}

}  // namespace fabric_check::simulator
