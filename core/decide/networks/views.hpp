// Shows what the nodes observed, given a choice of network. Profiles and rounds are never changed.
#pragma once

#include "core/model/round.hpp"
#include "core/model/view.hpp"

namespace fabric_check {

// Sets aside the ports that are not of the chosen network, and gives the ports their positions. For each other kind of
// fabric, the view keeps the network that the node would use. With no `choice`, the node chooses by itself.
NodeView view_of(const Profile& node, const std::optional<Choice>& choice, bool benches_degraded = false);

// The round must outlive this view, which points to it.
struct RoundView {
  const Round* round = nullptr;
  Fabric fabric = Fabric::tcp;
  Grouped<NodeView> nodes;
  bool probed_the_choice = true;  // If false, the nodes probed other ports, so the pings say nothing about the choice.

  [[nodiscard]] bool has_echoes(const EdgeResult& edge) const { return probed_the_choice && edge.fabric == fabric; }

  // Whether `holds` is true of some pair's pings on the chosen network.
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
