// How one check changes what a node remembers.
#pragma once

#include "core/model/history.hpp"
#include "core/model/round.hpp"

namespace fabric_check {

// One check, as one of its nodes sees it. The profile and the inventory have the same ports.
struct NodeCheck {
  Hosts hosts;
  Verdict verdict;
  Profile profile;
  Inventory inventory;
  int rank = 0;
  std::optional<CounterSample> counters;  // Absent if the counters have not been read yet.

  [[nodiscard]] bool had_peers() const { return std::ssize(hosts) - verdict.silent.size() > 1; }
  [[nodiscard]] Hosts nodes_heard() const {
    return hosts_of(hosts, RankSet::all(static_cast<int>(hosts.size())).without(verdict.silent));
  }

  // If false, the profile and the inventory are empty because the check could not read them, not because the node has
  // no ports.
  [[nodiscard]] bool has_read_node() const {
    return !inventory.ports.empty() ||
           (verdict.outcome != Outcome::unknown && value_of(verdict.nodes, rank) != nullptr);
  }
};

struct Entry {
  History history;
  std::vector<Finding> newly_degraded;
};

Entry enter_check(History history, const NodeCheck& check, std::int64_t now);

// The value for HostFacts::known_firewall.
std::optional<std::string> known_firewall(const History& history, std::int64_t now);

}  // namespace fabric_check
