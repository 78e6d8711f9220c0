// A node's profile in the light of one choice of network. core/decide/networks/views.hpp makes these.
#pragma once

#include "core/model/profile.hpp"

namespace fabric_check {

struct PortView : PortFacts {
  bool aside = false;    // It is not of the network that a job on its kind of fabric uses.
  int position = -1;     // Among that network's ports. On like nodes, the ports of a rail have the same.
  bool benched = false;  // It is Active and degraded, so this round gives it one ping and the job does not get it.

  [[nodiscard]] bool counts_for(Fabric kind) const { return fabric == kind && !ignored && !aside; }
  [[nodiscard]] bool ready_for(Fabric kind) const { return counts_for(kind) && active() && !access && !benched; }
};

struct NodeView : HostFacts {
  std::vector<PortView> ports;
  std::vector<PortView> missing;
  Fabric fabric = Fabric::tcp;  // The job's.
  bool guest = false;           // The job is not on the network that this node would use by itself.
  bool unclear = false;         // Nothing says which of its networks is for jobs.
};

// Whether or not they work.
inline int count_rails(const NodeView& node, Fabric fabric) {
  const auto is_rail = [&](const PortView& port) {
    return port.counts_for(fabric) && port.position >= 0 && !port.withheld();
  };
  return static_cast<int>(std::ranges::count_if(node.ports, is_rail) + std::ranges::count_if(node.missing, is_rail));
}

// In the order of their rails.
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
