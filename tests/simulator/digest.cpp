#include "tests/simulator/digest.hpp"

#include <fmt/core.h>

#include "core/checks/check.hpp"

namespace fabric_check::simulator {

namespace {

bool is_proved(const Sighting& seen) { return seen.twice && !seen.excuse; }

}  // namespace

RankSet proved(const Verdict& verdict, Loss loss) {
  return ranks_where(verdict.sightings, [&](const Sighting& seen) { return is_proved(seen) && seen.loss == loss; });
}

std::string digest(const Verdict& verdict) {
  Grouped<std::string> words;
  for (const auto& [finding, ranks] : verdict.findings) {
    add_to(words, fmt::format("{}:{}", name_of(finding.severity), finding.code), ranks);
  }
  for (const auto& [seen, ranks] : verdict.sightings) {
    if (!is_proved(seen) || seen.loss != Loss::node) continue;
    constexpr std::array whens{"now", "unless-shared", "on-second-check"};
    const DrainWhen when = find_check(seen.finding.code)->drain.value().when;
    add_to(words, fmt::format("drain:{}", whens.at(static_cast<std::size_t>(when))), ranks);
  }
  std::string line{name_of(verdict.outcome)};
  for (const auto& [word, ranks] : words) line += fmt::format(" {}[{}]", word, ranks.text());
  return line;
}

}  // namespace fabric_check::simulator
