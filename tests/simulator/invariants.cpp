#include "tests/simulator/invariants.hpp"

#include <fmt/format.h>

#include "tests/simulator/digest.hpp"

namespace fabric_check::simulator {
namespace {

constexpr std::size_t max_examples = 5;

std::string story_of(const Schedule& schedule, const Run& run) {
  std::string story = schedule.description() + "; rounds:";
  for (const Purpose purpose : run.rounds) story += fmt::format(" {}", name_of(purpose));
  for (const Verdict& verdict : run.enacted) story += "; " + digest(verdict);
  return story;
}

}  // namespace

const std::vector<Invariant>& invariants() {
  static const std::vector<Invariant> both = [] {
    std::vector<Invariant> list = promises();
    for (const Invariant& invariant : findings_invariants()) list.push_back(invariant);
    return list;
  }();
  return both;
}

std::vector<Score> check_schedules(std::uint64_t first_seed, int count) {
  std::vector<Score> scores(invariants().size());
  for (int number = 0; number < count; ++number) {
    const Schedule schedule = draw_schedule(first_seed + number);
    const Run run = run_check(schedule.cluster);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const Judgement judgement = invariants()[i].judge(schedule, run);
      if (judgement == Judgement::holds) ++scores[i].held;
      if (judgement != Judgement::broken) continue;
      ++scores[i].broken;
      if (scores[i].examples.size() < max_examples) scores[i].examples.push_back(story_of(schedule, run));
    }
  }
  return scores;
}

}  // namespace fabric_check::simulator
