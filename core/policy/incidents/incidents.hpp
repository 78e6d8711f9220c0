// Finds incidents in the nodes' marks. An incident is one finding that many nodes have in common.
#pragma once

#include "core/model/config.hpp"
#include "core/model/switch.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

// Nodes that show the same symptom at most this far apart in time are assumed to share a cause.
inline constexpr std::int64_t burst_seconds = 600;

// A finding on one port, or a finding that names no port.
struct Symptom {
  std::string code;
  std::string port;
  std::optional<int> rail;
  Loss loss = Loss::quality;
  std::int64_t since = 0;
  std::string switch_port;

  // A name that is the same on identical nodes: the rail's number if known, and otherwise the port.
  [[nodiscard]] std::string place() const { return rail ? std::to_string(*rail) : port; }
};

// A node under maintenance has no symptoms, because faults are expected there. Nor has a vacant cloud node.
std::vector<Symptom> symptoms_of(const PoolNode& node);

struct Incident {
  std::string code;
  Loss loss = Loss::quality;
  std::vector<std::string> places;  // As Symptom::place().
  bool is_on_every_rail = false;
  Hosts nodes;
  Hosts drained;
  int identical_nodes = 0;
  bool is_wide = false;  // So many nodes have the symptom that their timing does not matter.
  // When the third node showed the symptom. One or two nodes may have had it long before, by chance.
  std::int64_t began = 0;
  std::int64_t last = 0;      // When the latest node showed the symptom.
  std::string common_switch;  // Such as "switch leaf1". Empty if no common switch is known.

  [[nodiscard]] bool has_symptom(const Symptom& symptom) const;
};

// Three or more nodes with the same symptom in the same place are an incident if they showed it at about the same time.
// They are also an incident if they outnumber the drain budget, or a tenth of the identical nodes. The result is sorted
// by severity and then by number of nodes, the highest first.
std::vector<Incident> find_incidents(const std::vector<PoolNode>& pool, const DrainBudget& budget,
                                     const SwitchTree& tree);

}  // namespace fabric_check
