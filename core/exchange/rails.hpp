// Rails are found along the tree, whatever the ports' names. On the way up, each node keeps the ports that reach a
// kept port of every child. On the way down, it keeps those that reach one that its parent kept, in the parent's order.
#pragma once

#include <vector>

#include "core/model/view.hpp"

namespace fabric_check {

// What one probing round showed a node.
struct Rails {
  NodeView node;
  PortMask viable = 0;                 // They work throughout this node's subtree.
  std::vector<PortMask> parent_ports;  // For each of our ports, those of the parent that it reaches.
  std::vector<PortMask> level_ports;   // And the parent's port at the same position, if any.
};

// Indexes of our ports, by rail. The leader has no parent, and gives the rails their order.
std::vector<int> keep_ports(const Rails& rails, Fabric fabric, const std::optional<std::vector<int>>& kept_by_parent);

}  // namespace fabric_check
