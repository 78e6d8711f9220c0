#include "core/report/likely_causes.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/model/memlock.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t most_errors_shown = 6;
constexpr std::size_t most_causes = 4;

// A cause gets the most that any one clue gives it, and a little for each further one. So a pile of vague errors
// never outweighs one that is plain.
constexpr std::array plain_weights{100, 70, 45};
constexpr std::array vague_weights{40, 30, 20};
constexpr std::array retried_weights{25, 15, 10};
constexpr int stated_weight = 300;
// For a rank's death: if it may only follow from a plain error, and if the launcher told of it first.
constexpr int ending_weight = 60;
constexpr int first_ending_weight = 150;
constexpr int further_clue_weight = 1;
constexpr int shown_weight = 65;  // For what the ports or the limits themselves show.

bool mixes_kinds_of_port(const Verdict& verdict) {
  return std::any_of(verdict.nodes.begin(), verdict.nodes.end(), [](const Group<Settlement>& node) {
    std::set<Fabric> kinds;
    for (const PortStatus& port : node.value.ports) {
      if (port.state == PortState::active && port.role != Role::internal) kinds.insert(port.fabric);
    }
    return kinds.size() > 1;
  });
}

bool tells_of_the_network(const SeenError& seen) {
  const auto cause = std::ranges::find(known_causes(), seen.known->causes.front(), &Cause::id);
  return cause->is_networks && seen.known->certainty >= Certainty::plain && !seen.is_retried;
}

// Each plain error of the network's comes later, and from another node, so it may be only the echo of that failure.
bool launcher_came_first(const Clues& clues) {
  const std::string& node = clues.first_failure.node;
  return !node.empty() && std::ranges::all_of(clues.errors, [&](const SeenError& seen) {
    if (!tells_of_the_network(seen)) return true;
    const std::string own = origin_of(seen.line).node;
    return seen.follows_a_failure && !own.empty() && own != node;
  });
}

int weight_of(const SeenError& seen, std::size_t place, bool ended_first) {
  const Certainty certainty = seen.known->certainty;
  if (seen.is_retried) return retried_weights.at(place);
  if (certainty == Certainty::stated && place == 0) return stated_weight;
  if (certainty == Certainty::ending) return ended_first ? first_ending_weight : ending_weight;
  return (certainty == Certainty::vague ? vague_weights : plain_weights).at(place);
}

bool has_low_limit(const Clues& clues) { return clues.memlock_kib && *clues.memlock_kib * 1024 < least_memlock; }

std::map<std::string_view, int> weights_of(const Clues& clues, const Verdict& verdict) {
  const bool ended_first = launcher_came_first(clues);
  std::map<std::string_view, int> weights;
  for (const SeenError& seen : clues.errors) {
    for (std::size_t place = 0; place < seen.known->causes.size(); ++place) {
      const std::string_view id = seen.known->causes.at(place);
      if (!id.empty()) weights[id] = std::max(weights[id], weight_of(seen, place, ended_first)) + further_clue_weight;
    }
    if (seen.known->causes.front() == "rails" && !seen.is_retried && joins_distant_addresses(seen.line))
      weights["rails"] += shown_weight;
  }
  if (has_low_limit(clues)) weights["memlock"] += shown_weight;
  if (weights.contains("wrong-port") && mixes_kinds_of_port(verdict)) weights["wrong-port"] += shown_weight;
  const auto lacks_link = [](const Finding& finding) { return finding.severity == Severity::error; };
  if (!clues.errors.empty() && !ranks_where(verdict.findings, lacks_link).empty()) weights["down"] += 2 * shown_weight;
  return weights;
}

// "rank 3 on n2, port mlx5_0:1, to 10.0.0.2"
std::string in_words(const Origin& origin) {
  Lines parts;
  if (!origin.rank.empty()) parts.push_back("rank " + origin.rank + (origin.node.empty() ? "" : " on " + origin.node));
  if (origin.rank.empty() && !origin.node.empty()) parts.push_back("node " + origin.node);
  if (!origin.port.empty()) parts.push_back("port " + origin.port);
  if (!origin.peer.empty()) parts.push_back("peer " + origin.peer);
  return printable(join(parts, ", "), 200);
}

// An error that is only another rank's echo, or that many faults end in, counts after the launcher's word.
Origin first_to_fail(const Clues& clues) {
  const auto first_with = [&](bool vague) {
    for (const SeenError& seen : clues.errors) {
      if ((seen.known->certainty < Certainty::plain) != vague || seen.is_retried ||
          seen.line.find(" INFO ") != std::string::npos)
        continue;
      const Origin origin = origin_of(seen.line);
      if (!origin.rank.empty() || !origin.node.empty())
        return Origin{.node = origin.node, .rank = origin.rank, .rank_is_label = origin.rank_is_label};
    }
    return Origin{};
  };
  Origin first = first_with(false);
  const Origin& launchers = clues.first_failure;
  const bool says_no_more =
      first.node.empty() ? first.rank.empty() : first.node == launchers.node && first.rank_is_label;
  const bool is_an_echo = launcher_came_first(clues) && std::ranges::any_of(clues.errors, tells_of_the_network);
  if ((says_no_more || is_an_echo) && !in_words(launchers).empty()) return launchers;
  return in_words(first).empty() ? first_with(true) : first;
}

Lines evidence_in(const Clues& clues) {
  // Those that say most are shown, in the order of the text.
  std::vector<const SeenError*> shown;
  shown.reserve(clues.errors.size());
  for (const SeenError& seen : clues.errors) shown.push_back(&seen);
  std::ranges::stable_sort(shown, std::greater{}, [](const SeenError* seen) { return seen->known->certainty; });
  shown.resize(std::min(shown.size(), most_errors_shown));
  std::ranges::sort(shown);
  Lines evidence;
  for (const SeenError* seen : shown) {
    const std::string_view library = seen->known->library;
    const std::string origin = in_words(origin_of(seen->line));
    evidence.push_back(fmt::format("\"{}\"{}{}", printable(seen->text, 120),
                                   library == "any" ? "" : fmt::format(", from {}", library),
                                   origin.empty() ? "" : " (" + origin + ")"));
  }
  if (clues.shows_limits) {
    evidence.push_back(clues.memlock_kib ? "a locked-memory limit of " + size_text(*clues.memlock_kib * 1024)
                                         : "no locked-memory limit, in that shell");
  }
  append(evidence, clues.remarks);
  return evidence;
}

}  // namespace

Explanation explain_paste(const Clues& clues, const Verdict& verdict) {
  Explanation explanation{.evidence = evidence_in(clues), .first_to_fail = in_words(first_to_fail(clues))};
  const auto add_own = [&](bool errors) {
    for (const OwnFinding& own : clues.own_findings) {
      if (own.is_error == errors && find_check(own.code) != nullptr)
        explanation.causes.push_back({own.code, own.code, printable(own.text), "fabric-check explain " + own.code});
    }
  };
  add_own(true);
  std::map<std::string_view, int> weights = weights_of(clues, verdict);
  std::vector<Cause> guesses;
  std::ranges::copy_if(known_causes(), std::back_inserter(guesses),
                       [&](const Cause& one) { return weights.contains(one.id); });
  std::ranges::stable_sort(guesses, std::greater{}, [&](const Cause& cause) { return weights[cause.id]; });
  const auto is_sure = [&](const Cause& cause) {
    return weights[cause.id] >= first_ending_weight && !cause.is_networks;
  };
  const bool is_elsewhere = explanation.causes.empty() && !guesses.empty() && is_sure(guesses[0]);
  // A job runs on after our warning, so that counts only where the text states no other end.
  if (!is_elsewhere) add_own(false);
  for (const Cause& cause : guesses) {
    explanation.causes.push_back({std::string{cause.id}, std::string{cause.code},
                                  fmt::format("{}{}", cause.is_networks ? "" : "not the network: ", cause.words),
                                  std::string{cause.command}});
  }
  if (is_elsewhere) add_own(false);
  explanation.causes.resize(std::min(explanation.causes.size(), most_causes));
  explanation.cannot_show =
      verdict.nodes.empty()
          ? "the state of the ports, whether traffic passes, or what a job's user may open"
          : "whether traffic passes, whether names and TCP work, or the access and limits that a job gets";
  explanation.next_step =
      is_elsewhere ? "see to the first cause; the other errors may only follow from it"
                   : "run 'salloc -N3 fabric-check test' on the same nodes; without Slurm, 'fabric-check node' on each";
  return explanation;
}

Lines explanation_lines(const Explanation& explanation) {
  Lines lines;
  for (const std::string& evidence : explanation.evidence) lines.push_back("seen: " + evidence);
  if (!explanation.first_to_fail.empty()) lines.push_back("first to fail: " + explanation.first_to_fail);
  for (const LikelyCause& cause : explanation.causes) {
    lines.push_back(fmt::format("{}: {}{}", &cause == &explanation.causes.front() ? "likely" : "less likely",
                                cause.words, cause.code.empty() ? "" : fmt::format(" [{}]", cause.code)));
    lines.push_back("  to tell: " + cause.command);
  }
  lines.push_back("this paste cannot show " + explanation.cannot_show);
  lines.push_back("next: " + explanation.next_step);
  return lines;
}

}  // namespace fabric_check
