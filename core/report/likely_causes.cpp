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
constexpr int stated_weight = 300;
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

int weight_of(const KnownError& error, std::size_t place) {
  if (error.certainty == Certainty::stated && place == 0) return stated_weight;
  return (error.certainty == Certainty::vague ? vague_weights : plain_weights).at(place);
}

bool has_low_limit(const Clues& clues) { return clues.memlock_kib && *clues.memlock_kib * 1024 < least_memlock; }

std::map<std::string_view, int> weights_of(const Clues& clues, const Verdict& verdict) {
  std::map<std::string_view, int> weights;
  for (const SeenError& seen : clues.errors) {
    for (std::size_t place = 0; place < seen.known->causes.size(); ++place) {
      const std::string_view id = seen.known->causes.at(place);
      if (!id.empty()) weights[id] = std::max(weights[id], weight_of(*seen.known, place)) + further_clue_weight;
    }
    if (seen.known->causes.front() == "rails" && joins_distant_addresses(seen.line)) weights["rails"] += shown_weight;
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
      if ((seen.known->certainty == Certainty::vague) != vague || seen.line.find(" INFO ") != std::string::npos)
        continue;
      const Origin origin = origin_of(seen.line);
      if (!origin.rank.empty() || !origin.node.empty()) return Origin{origin.node, origin.rank};
    }
    return Origin{};
  };
  Origin first = first_with(false);
  const Origin& launchers = clues.first_failure;
  if (first.rank.empty() && (first.node.empty() || first.node == launchers.node) && !launchers.rank.empty())
    return launchers;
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
  for (const OwnFinding& own : clues.own_findings) {
    if (find_check(own.code) != nullptr)
      explanation.causes.push_back({own.code, own.code, printable(own.text), "fabric-check explain " + own.code});
  }
  std::map<std::string_view, int> weights = weights_of(clues, verdict);
  std::vector<Cause> guesses;
  std::ranges::copy_if(known_causes(), std::back_inserter(guesses),
                       [&](const Cause& one) { return weights.contains(one.id); });
  std::ranges::stable_sort(guesses, std::greater{}, [&](const Cause& cause) { return weights[cause.id]; });
  const bool is_elsewhere = explanation.causes.empty() && !guesses.empty() && !guesses[0].is_networks &&
                            weights[guesses[0].id] >= stated_weight;
  for (const Cause& cause : guesses) {
    explanation.causes.push_back({std::string{cause.id}, std::string{cause.code},
                                  fmt::format("{}{}", cause.is_networks ? "" : "not the network: ", cause.words),
                                  std::string{cause.command}});
  }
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
