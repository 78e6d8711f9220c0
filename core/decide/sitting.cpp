#include "core/decide/sitting.hpp"

#include <algorithm>
#include <limits>

#include "core/decide/diagnosis.hpp"

namespace fabric_check {
namespace {

int first_late_round(const std::vector<Round>& rounds) {
  const auto found = std::ranges::find_if(rounds, [](const Round& round) { return round.plan.awaits_late; });
  return found == rounds.end() ? std::numeric_limits<int>::max() : found->number;
}

std::vector<Round> rounds_of(const std::vector<Round>& rounds, bool late) {
  const int first_late = first_late_round(rounds);
  std::vector<Round> own;
  for (const Round& round : rounds) {
    const int place = round.plan.purpose == Purpose::settle ? round.plan.basis : round.number;
    if ((place >= first_late) == late) own.push_back(round);
  }
  return own;
}

}  // namespace

Sitting early_sitting(const std::vector<Round>& rounds) { return {rounds_of(rounds, false)}; }

std::optional<Sitting> late_sitting(const std::vector<Round>& rounds) {
  Sitting late{rounds_of(rounds, true), 1};
  if (late.rounds.empty()) return std::nullopt;
  const std::vector<Round> early = rounds_of(rounds, false);
  late.rounds.insert(late.rounds.begin(), early[plain_rounds(early, 0, 0).back()]);
  return late;
}

}  // namespace fabric_check
