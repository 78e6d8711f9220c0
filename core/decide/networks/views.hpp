// What a choice of network makes of what the nodes observed. Neither a profile nor a round is ever changed.
#pragma once

#include "core/model/round.hpp"
#include "core/model/view.hpp"

namespace fabric_check {

// The node's ports that are not of the chosen network are aside, and the others have their positions. For each other
// kind of fabric, it keeps the network that the node would use. With no choice, the node makes its own.
NodeView view_of(const Profile& node, const std::optional<Choice>& choice, bool benches_degraded = false);

// It points to its round.
struct RoundView {
  const Round* round = nullptr;
  Fabric fabric = Fabric::tcp;
  Grouped<NodeView> nodes;
  bool probed_the_choice = true;  // Else its nodes probed other ports, and their pings say nothing of these.

  [[nodiscard]] bool has_echoes(const EdgeResult& edge) const { return probed_the_choice && edge.fabric == fabric; }

  // Whether that holds of some pair's pings on the chosen network.
  [[nodiscard]] bool any_echoes(const auto& holds) const {
    return std::ranges::any_of(round->summary.edges, [&](const Group<EdgeResult>& edge) {
      return has_echoes(edge.value) && holds(edge.value);
    });
  }
  [[nodiscard]] bool any_port(const auto& holds) const {
    return std::ranges::any_of(nodes, [&](const auto& node) { return std::ranges::any_of(node.value.ports, holds); });
  }
};

RoundView view_of(const Round& round, const Choice& choice);

}  // namespace fabric_check
