// What many nodes have in common, from their marks.
#pragma once

#include "core/model/config.hpp"
#include "core/model/switch.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

// Nodes that show one symptom no further apart than this are taken to have one cause.
inline constexpr std::int64_t burst_seconds = 600;

// One port's finding, or one that names no port.
struct Symptom {
  std::string code;
  std::string port;
  std::optional<int> rail;
  Loss loss = Loss::quality;
  std::int64_t since = 0;
  std::string switch_port;

  // What like nodes call it: the rail's number, or else the port.
  [[nodiscard]] std::string place() const { return rail ? std::to_string(*rail) : port; }
};

// None under maintenance, where nothing is news.
std::vector<Symptom> symptoms_of(const PoolNode& node);

struct Incident {
  std::string code;
  Loss loss = Loss::quality;
  std::vector<std::string> places;  // As Symptom::place().
  bool is_on_every_rail = false;
  Hosts nodes;
  Hosts drained;
  int like_nodes = 0;
  bool is_wide = false;       // It has so many nodes that it does not matter when each showed it.
  std::int64_t began = 0;     // When its third node showed it. One or two may have had it long before, by chance.
  std::int64_t last = 0;      // When its latest did.
  std::string common_switch;  // With its noun. Empty: the nodes are on several.

  [[nodiscard]] bool has_symptom(const Symptom& symptom) const;
};

// Three or more nodes with one symptom in one place make an incident if they showed it together, or if they are more
// than the budget or than a tenth of their like. The gravest and widest come first.
std::vector<Incident> find_incidents(const std::vector<PoolNode>& pool, const DrainBudget& budget,
                                     const SwitchTree& tree);

}  // namespace fabric_check
