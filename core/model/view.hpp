// A node's profile in the light of one choice of network. core/decide/networks/views.hpp makes these.
#pragma once

#include "core/model/profile.hpp"

namespace fabric_check {

struct PortView : PortFacts {
  bool aside = false;  // The port is not of the network that a job on its kind of fabric uses.
  int position = -1;   // The place among that network's ports. On identical nodes, a rail has one position.
  // The port is Active and degraded. It gets one ping in this round, and the job does not use it.
  bool benched = false;

  [[nodiscard]] bool counts_for(Fabric kind) const { return fabric == kind && !ignored && !aside; }
  [[nodiscard]] bool ready_for(Fabric kind) const { return counts_for(kind) && active() && !access && !benched; }
};

struct NodeView : HostFacts {
  std::vector<PortView> ports;
  std::vector<PortView> missing;
  Fabric fabric = Fabric::tcp;  // The job's fabric.
  bool guest = false;           // The job is not on the network that this node would use by itself.
  bool unclear = false;         // Nothing says which of its networks is for jobs.
};

// Counts the node's rails, whether or not they work.
inline int count_rails(const NodeView& node, Fabric fabric) {
  const auto is_rail = [&](const PortView& port) {
    return port.counts_for(fabric) && port.position >= 0 && !port.withheld();
  };
  return static_cast<int>(std::ranges::count_if(node.ports, is_rail) + std::ranges::count_if(node.missing, is_rail));
}

// The labels of the ports that are ready, in the order of their rails.
inline std::vector<std::string> ready_ports(const NodeView& node, Fabric fabric) {
  std::multimap<int, std::string> by_position;
  for (const PortView& port : node.ports) {
    if (port.ready_for(fabric)) by_position.emplace(port.position, port.label());
  }
  std::vector<std::string> labels;
  labels.reserve(by_position.size());
  for (auto& [position, label] : by_position) labels.push_back(std::move(label));
  return labels;
}

}  // namespace fabric_check
