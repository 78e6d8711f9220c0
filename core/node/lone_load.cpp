#include "core/node/lone_load.hpp"

#include <thread>

#include "core/decide/conclusion.hpp"
#include "core/decide/load/load_review.hpp"
#include "core/decide/networks/views.hpp"
#include "core/exchange/probing/load_trial.hpp"

namespace fabric_check {

Verdict with_loopback(Verdict verdict, Machine& machine, const std::string& node) {
  const Settlement* own = value_of(verdict.nodes, 0);
  if (!verdict.verified() || !verdict.choice || own == nullptr || own->usable.empty()) return verdict;
  const Choice& choice = *verdict.choice;
  const NodeView view = view_of(machine.inspect({.purpose = Purpose::recall, .choice = choice}).profile, choice);

  LoadReview review;
  for (int round = 0; round <= review.further_loopbacks; ++round) {
    LoadTrial trial{machine, 0, view, choice, own->usable};
    for (trial.start(0, trial.addresses()); trial.is_running(); trial.take_results())
      std::this_thread::sleep_for(meter_poll_interval);
    verdict.figures.insert(verdict.figures.end(), trial.figures().begin(), trial.figures().end());
    review = review_load({node}, verdict.figures, {{machine.describe(choice), RankSet::of(0)}});
  }
  verdict = with_review(std::move(verdict), review);
  conclude(verdict, {}, {}, false);
  return verdict;
}

}  // namespace fabric_check
