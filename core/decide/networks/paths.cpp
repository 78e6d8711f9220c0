#include "core/decide/networks/paths.hpp"

#include <map>
#include <variant>

#include "core/checks/addressing/addressing.hpp"
#include "core/decide/evidence/evidence.hpp"

namespace fabric_check {
namespace {

// Each path costs one round, and up to three if it is silent.
constexpr std::size_t most_paths = 4;

// By node and partner: the node's ports that had no echo.
using PairLosses = std::map<std::pair<int, int>, PortMask>;

PairLosses losses_in(const Job& job, const Round& round, const Choice& choice) {
  const RoundView view = view_of(round, choice);
  PairLosses losses;
  for (const Link& link : Evidence{job, view, choice}.links) {
    if (!link.result->has_loss()) continue;
    losses[{link.prober, link.target}] |= link.result->prober.lost;
    losses[{link.target, link.prober}] |= link.result->target.lost;
  }
  return losses;
}

PairLosses beyond(PairLosses losses, const PairLosses& control) {
  std::erase_if(losses, [&](const auto& loss) {
    const auto usual = control.find(loss.first);
    return (loss.second & ~(usual == control.end() ? 0 : usual->second)) == 0;
  });
  return losses;
}

std::vector<NamedPath> untried_paths(const Round& basis, const Choice& choice) {
  std::vector<NamedPath> paths;
  for (const auto& [profile, ranks] : basis.summary.profiles) {
    for (const NamedPath& named : profile.paths) {
      const auto is_it = [&](const auto& other) { return other.path == named.path; };
      if (std::ranges::none_of(paths, is_it) && std::ranges::none_of(choice.paths, is_it) && paths.size() < most_paths)
        paths.push_back(named);
    }
  }
  return paths;
}

class PathTrial {
 public:
  PathTrial(const Job& job, std::span<const Round> rounds, const Round& basis, const Choice& choice)
      : job_(job), rounds_(rounds), basis_(basis), choice_(choice) {}

  // Returns the nodes whose pings are lost twice on `path`, but not on the default path. If that is not known yet,
  // returns the plan of the next round to run.
  [[nodiscard]] std::variant<Plan, RankSet> silent_nodes(const Path& path) const {
    const std::vector<const Round*> tries = rounds_on(path);
    if (tries.empty()) return plan_for(path);
    const PairLosses first = losses_in(job_, *tries.front(), choice_);
    if (first.empty()) return RankSet{};
    const std::vector<const Round*> controls = basis_.plan.probes() ? std::vector{&basis_} : rounds_on({});
    if (controls.empty()) return plan_for({});
    const PairLosses control = losses_in(job_, *controls.front(), choice_);
    const PairLosses once = beyond(first, control);
    if (once.empty()) return RankSet{};
    if (tries.size() == 1) return plan_for(path);
    RankSet silent;
    for (const auto& [pair, ports] : beyond(losses_in(job_, *tries.back(), choice_), control)) {
      if (once.contains(pair)) silent.insert(pair.first);
    }
    return silent;
  }

 private:
  [[nodiscard]] Plan plan_for(const Path& path) const {
    return {.purpose = Purpose::path,
            .nodes = basis_.summary.heard().within(basis_.plan.nodes),
            .choice = choice_,
            .benches_degraded = basis_.plan.benches_degraded,
            .path = path};
  }

  [[nodiscard]] std::vector<const Round*> rounds_on(const Path& path) const {
    std::vector<const Round*> found;
    for (const Round& round : rounds_) {
      if (round.plan.purpose == Purpose::path && round.plan.path == path && round.number > basis_.number)
        found.push_back(&round);
    }
    return found;
  }

  const Job& job_;
  std::span<const Round> rounds_;
  const Round& basis_;
  const Choice& choice_;
};

}  // namespace

PathFindings try_paths(const Job& job, std::span<const Round> rounds, const Round& basis, const Choice& choice) {
  PathFindings found{choice.paths};
  if (!traits_of(choice.fabric).carries_gpu_verbs) return found;
  for (const NamedPath& named : untried_paths(basis, choice)) {
    const auto outcome = PathTrial{job, rounds, basis, choice}.silent_nodes(named.path);
    if (const Plan* plan = std::get_if<Plan>(&outcome)) {
      found.further = NextRound{.plan = *plan, .only_confirms = true};
      return found;
    }
    const auto& silent = std::get<RankSet>(outcome);
    found.tried.push_back({named.path, !silent.empty()});
    add_to(found.findings, silent_path(named), silent);
  }
  return found;
}

}  // namespace fabric_check
