// Finds the job's rails along the tree, without using port names. On the way up, each node keeps the ports that reach a
// kept port of every child. On the way down, each node keeps the ports that reach a kept port of its parent, in the
// parent's order.
#pragma once

#include <vector>

#include "core/model/view.hpp"

namespace fabric_check {

// What one node learned in one probing round.
struct Rails {
  NodeView node;
  PortMask viable = 0;                 // This node's ports whose rails work in its whole subtree.
  std::vector<PortMask> parent_ports;  // For each port of this node, the parent's ports that it reaches.
  std::vector<PortMask> level_ports;   // For each port of this node, the parent's port at the same position, if any.
};

// Returns the indexes of the ports that this node keeps, in rail order. The leader has no parent, so the leader's ports
// set that order.
std::vector<int> keep_ports(const Rails& rails, Fabric fabric, const std::optional<std::vector<int>>& kept_by_parent);

}  // namespace fabric_check
