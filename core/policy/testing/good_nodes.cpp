#include "core/policy/testing/good_nodes.hpp"

#include <utility>

#include "core/checks/check.hpp"
#include "core/decide/site_policy.hpp"

namespace fabric_check {
namespace {

RankSet places_to_avoid(const TestResults& results) {
  RankSet places = ranks_where(results.verdict.findings, [](const Finding& finding) {
    return finding.severity != Severity::note && is_lost_rail(finding);
  });
  // If no node answers, the cause is not in the nodes.
  const RankSet silent = checks::node_silent.nodes_in(results.verdict.findings);
  if (silent.size() < std::ssize(results.hosts)) places.merge(silent);
  for (int place = 0; place < std::ssize(results.hosts); ++place) {
    if (results.outcomes[place] == Outcome::failed) places.insert(place);
  }
  return places;
}

// The sets of nodes that are connected through checks that found no fault.
std::vector<std::set<std::string>> joined_nodes(const std::vector<TestedGroup>& groups) {
  std::vector<std::set<std::string>> sets;
  for (const TestedGroup& group : groups) {
    if (!spoilers_in(group.verdict).empty()) continue;
    std::set<std::string> joined{group.hosts.begin(), group.hosts.end()};
    std::erase_if(sets, [&](const std::set<std::string>& earlier) {
      const bool meets =
          std::ranges::any_of(group.hosts, [&](const std::string& host) { return earlier.contains(host); });
      if (meets) joined.insert(earlier.begin(), earlier.end());
      return meets;
    });
    sets.push_back(std::move(joined));
  }
  return sets;
}

}  // namespace

Hosts nodes_to_avoid(const TestResults& results) {
  constexpr int least_that_share_a_cause = 3;
  const RankSet places = places_to_avoid(results);
  // Other nodes would most likely do no better.
  if (places.size() == std::ssize(results.hosts) && places.size() >= least_that_share_a_cause) return {};
  return hosts_of(results.hosts, places);
}

Hosts nodes_that_pass_together(const TestResults& results, std::size_t wanted, Outcome worst) {
  const RankSet avoided = places_to_avoid(results);
  RankSet most;
  for (const std::set<std::string>& joined : joined_nodes(results.groups)) {
    RankSet taken;
    for (const Outcome outcome : {Outcome::ok, worst}) {
      for (int place = 0; place < std::ssize(results.hosts) && std::cmp_less(taken.size(), wanted); ++place) {
        if (results.outcomes[place] == outcome && !avoided.has(place) && joined.contains(results.hosts[place]))
          taken.insert(place);
      }
    }
    if (taken.size() > most.size()) most = taken;
  }
  return hosts_of(results.hosts, most);
}

}  // namespace fabric_check
