#include "core/decide/load/tournament.hpp"

#include <algorithm>

#include "core/checks/traffic/traffic.hpp"
#include "core/decide/assess.hpp"
#include "core/decide/load/load_review.hpp"
#include "core/decide/load/path_losses.hpp"

namespace fabric_check {
namespace {

int rounds_with(std::span<const Round> rounds, Purpose purpose) {
  return static_cast<int>(std::ranges::count(rounds, purpose, [](const Round& round) { return round.plan.purpose; }));
}

std::vector<PairFigure> figures_in(std::span<const Round> rounds) {
  std::vector<PairFigure> figures;
  for (const Round& round : rounds) {
    for (const auto& [figure, ranks] : round.summary.figures) figures.emplace_back(figure).round = round.number;
  }
  return figures;
}

LoadReview review_of(const Job& job, std::span<const Round> rounds) {
  const auto described =
      std::ranges::find(rounds, Purpose::describe, [](const Round& round) { return round.plan.purpose; });
  return described == rounds.end() ? LoadReview{}
                                   : review_load(job.hosts, figures_in(rounds), described->summary.details);
}

// The nodes of pairs that lost some flows, but not all. A ping is one flow, so a ping that such a pair lost shows only
// one bad route. The load review reports that route.
RankSet nodes_with_a_way(const Round& round) {
  RankSet nodes;
  for (const auto& [figure, ranks] : round.summary.figures) {
    if (!is_lossy(figure, Lost::flows)) continue;
    nodes.insert(figure.from);
    nodes.insert(figure.to);
  }
  return nodes;
}

}  // namespace

std::optional<NextRound> next_load_round(const Job& job, std::span<const Round> rounds, const Plan& settled) {
  if (!job.options.full) return std::nullopt;
  const FabricTraits& traits = traits_of(settled.choice.value().fabric);
  const int pairings = rounds_with(rounds, Purpose::measure);
  const int usual_pairings = full_rounds(job.size(), job.options.is_brief);
  const int loopbacks = rounds_with(rounds, Purpose::loopback);
  const auto round_to = [&](Purpose purpose, bool only_confirms) {
    return NextRound{.plan = {.purpose = purpose,
                              .nodes = settled.nodes,
                              .choice = settled.choice,
                              .basis = settled.basis,
                              .pairing = pairings,
                              .is_brief = job.options.is_brief},
                     .only_confirms = only_confirms};
  };

  if (loopbacks == 0 && traits.has_connected_queues) return round_to(Purpose::loopback, false);
  if (pairings < usual_pairings) return round_to(Purpose::measure, false);
  if (traits.probed_by == ProbedBy::sockets) return std::nullopt;
  if (rounds_with(rounds, Purpose::describe) == 0) return round_to(Purpose::describe, false);
  const LoadReview review = review_of(job, rounds);
  if (loopbacks <= review.further_loopbacks && loopbacks > 0) return round_to(Purpose::loopback, true);
  if (pairings < usual_pairings + review.further_pairings) return round_to(Purpose::measure, true);
  return std::nullopt;
}

Verdict with_tournament(const Job& job, std::span<const Round> rounds, Verdict verdict, bool& incomplete) {
  const Choice choice = verdict.choice.value();
  for (const Round& round : rounds) {
    if (round.plan.purpose != Purpose::measure) continue;
    Assessment assessment;
    assess_links(Evidence{job, view_of(round, choice), choice}, assessment);
    incomplete = incomplete || assessment.incomplete;
    // Each pair is seen only once here, which is too little evidence to refuse a job.
    for (auto [finding, ranks] : assessment.findings) {
      finding.severity = std::min(finding.severity, Severity::warning);
      add_to(verdict.findings, finding, is_lost_echo(finding) ? ranks.without(nodes_with_a_way(round)) : ranks);
    }
  }
  verdict.figures = figures_in(rounds);
  // Skip the review after an unfinished round, because a delayed partner makes a healthy node look slow.
  return incomplete ? verdict : with_review(std::move(verdict), review_of(job, rounds));
}

}  // namespace fabric_check
