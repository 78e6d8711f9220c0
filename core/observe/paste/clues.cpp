#include "core/observe/paste/clues.hpp"

#include <map>

#include "core/base/text.hpp"
#include "core/observe/paste/plain_text.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t longest_gap = 250;

struct ErrorPlace {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool is_retried = false;
};

// The first that was not retried, or else the first.
std::optional<ErrorPlace> find_error(std::string_view text, const KnownError& error) {
  std::optional<ErrorPlace> first;
  for (std::size_t at = text.find(error.text); at != std::string::npos; at = text.find(error.text, at + 1)) {
    const std::size_t end = at + error.text.size();
    // What follows the next such text is that one's.
    std::string_view rest = text.substr(end, longest_gap);
    rest = rest.substr(0, rest.find(error.text));
    const std::size_t gap = rest.find(error.then);
    if (gap == std::string::npos) continue;
    const bool is_retried =
        rest.find(" retrying ") != std::string::npos || rest.find("attempting to recover") != std::string::npos;
    const ErrorPlace place{at, end + gap + error.then.size(), is_retried};
    if (!is_retried) return place;
    if (!first) first = place;
  }
  return first;
}

struct LimitLabel {
  std::string_view text;
  std::uint64_t bytes_per_unit;
};

// Of bash, dash, zsh, csh, /proc/PID/limits, and the bare command before its answer.
constexpr auto limit_labels = std::to_array<LimitLabel>({{"max locked memory (kbytes, -l) ", 1024},
                                                         {"locked memory(kbytes) ", 1024},
                                                         {"locked-in-memory size (kbytes) ", 1024},
                                                         {"memorylocked ", 1024},
                                                         {"max locked memory ", 1},
                                                         {"ulimit -l ", 1024}});

void add_limits(std::string_view text, Clues& clues) {
  for (const auto& [label, unit] : limit_labels) {
    for (std::size_t at = text.find(label); at != std::string::npos; at = text.find(label, at + 1)) {
      const std::string_view rest = text.substr(at + label.size(), longest_gap);
      const std::string_view word = rest.substr(0, rest.find(' '));
      const auto count = parse_integer<std::uint32_t>(word);
      // "ulimit -l unlimited" sets it, and shows nothing.
      clues.shows_limits = clues.shows_limits || count || (word == "unlimited" && !label.starts_with("ulimit"));
      if (count) clues.memlock_kib = std::min(clues.memlock_kib.value_or(UINT64_MAX), *count * unit / 1024);
    }
  }
}

// From the start of the line that has `first`, to the end of that which has `last`.
std::string_view lines_around(std::string_view text, const std::vector<std::size_t>& starts, std::size_t first,
                              std::size_t last) {
  const std::size_t begin =
      std::max(*std::prev(std::upper_bound(starts.begin(), starts.end(), first)), first - std::min(first, longest_gap));
  const auto next = std::lower_bound(starts.begin(), starts.end(), last);
  return text.substr(begin, std::min(next == starts.end() ? text.size() : *next, last + longest_gap) - begin);
}

// "error: n2: mlx5_0:1 is Down [link-down]"
void add_own_findings(std::string_view text, Clues& clues) {
  constexpr std::size_t most_findings = 8;
  for (const std::string_view lead : {"error: ", "warning: "}) {
    for (std::size_t at = text.find(lead); at != std::string::npos; at = text.find(lead, at + 1)) {
      const std::string_view rest = text.substr(at + lead.size(), longest_gap);
      const std::size_t end = std::min(rest.find(lead), rest.size());
      const std::size_t open = rest.substr(0, end).find(" [");
      const std::size_t close = rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", open + 2);
      if (open == std::string::npos || close == std::string::npos || rest[close] != ']') continue;
      const std::string code{rest.substr(open + 2, close - open - 2)};
      if (contains(code, '-') && clues.own_findings.size() < most_findings &&
          std::ranges::count(clues.own_findings, code, &OwnFinding::code) == 0)
        clues.own_findings.push_back({code, std::string{rest.substr(0, open)}, lead == "error: "});
    }
  }
}

// "NAME=value", "-genv NAME value", and NCCL's "NAME set to value".
void add_variables(std::string_view text, Clues& clues) {
  const std::vector<std::string_view> words = split(text, ' ');
  const auto word_at = [&](std::size_t place) { return place < words.size() ? words[place] : std::string_view{}; };
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view name = words[at].substr(0, words[at].find('='));
    if (!contains(name, '_') || name.front() < 'A' || name.front() > 'Z') continue;
    std::string_view value = words[at].substr(std::min(name.size() + 1, words[at].size()));
    // A quote has become a blank.
    if (words[at].ends_with('=') || (value.empty() && (word_at(at - 1) == "-genv" || word_at(at - 1) == "-env")))
      value = word_at(at + 1);
    if (value.empty() && word_at(at + 1) == "set" && word_at(at + 2) == "to") value = word_at(at + 3);
    value = value.substr(0, value.find_last_not_of(".,;:)?!") + 1);
    if (!value.empty()) clues.variables[std::string{name}] = value;
  }
}

}  // namespace

bool shows_error(std::string_view pasted, const KnownError& error) {
  const std::optional<ErrorPlace> place = find_error(lower_case(flowing_text(pasted)), error);
  return place && !place->is_retried;
}

void add_clues(std::string_view pasted, Clues& clues) {
  std::vector<std::size_t> line_starts;
  const std::string flowing = flowing_text(pasted, &line_starts);
  const std::string lower = lower_case(flowing);
  const LaunchersWord failure = launchers_first_failure(flowing);
  std::multimap<std::size_t, SeenError> by_place;
  for (const KnownError& error : known_errors()) {
    const auto is_it = [&](const SeenError& seen) { return seen.known == &error; };
    const auto place =
        std::any_of(clues.errors.begin(), clues.errors.end(), is_it) ? std::nullopt : find_error(lower, error);
    if (!place) continue;
    by_place.emplace(place->begin, SeenError{&error, flowing.substr(place->begin, place->end - place->begin),
                                             std::string{lines_around(flowing, line_starts, place->begin, place->end)},
                                             place->is_retried, place->begin > failure.place});
  }
  for (auto& [place, seen] : by_place) clues.errors.push_back(std::move(seen));
  add_limits(lower, clues);
  add_own_findings(flowing, clues);
  add_variables(flowing, clues);
  if (clues.first_failure.node.empty() && clues.first_failure.rank.empty()) clues.first_failure = failure.origin;
}

}  // namespace fabric_check
