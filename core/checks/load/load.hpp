// What the checks of `full` share. Each port's findings have a report of their own.
#pragma once

#include <map>

#include "core/base/tally.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {

// Repeats a recorded `slows_jobs` finding, for a check that puts no load on the port.
Finding found_slow(const std::string& port, const PortFinding& earlier);

// One cause gets one finding: a port that loses packets is slow too, and so is every pair of a slow card.
inline bool is_explained(const Report& report) { return !report.so_far().empty(); }

// Calls `visit(port, usual)` for each port whose value is the odd one out among the ports of its model. At least two
// thirds of those ports, on at least two other nodes, must share the usual value. An empty value means "not known".
void for_each_odd_port(const JobPorts& job, const auto& value_of_port, const auto& visit) {
  std::map<std::string, Grouped<std::string>> nodes_by_model;
  std::map<std::string, Tally<std::string>> tallies;
  for (const MeasuredPort& port : job.ports) {
    const std::string& value = value_of_port(port.detail);
    if (value.empty()) continue;
    tallies[port.detail.model].add(value, RankSet::of(port.rank));
    add_to(nodes_by_model[port.detail.model], value, RankSet::of(port.rank));
  }
  for (const MeasuredPort& port : job.ports) {
    const std::string& value = value_of_port(port.detail);
    const Tally<std::string>& tally = tallies[port.detail.model];
    const std::string usual = tally.usual();
    if (value.empty() || value == usual || 3 * tally.votes_for(usual) < 2 * tally.total()) continue;
    const RankSet agreeing =
        ranks_where(nodes_by_model[port.detail.model], [&](const std::string& one) { return one == usual; });
    if (agreeing.without(RankSet::of(port.rank)).size() >= 2) visit(port, usual);
  }
}

}  // namespace fabric_check
