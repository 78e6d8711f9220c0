// Sorts surveyed nodes into groups that can share their settings, and finds the odd ones.
#pragma once

#include "core/base/host_list.hpp"
#include "core/site/node_shape.hpp"

namespace fabric_check {

struct SurveyedNode {
  std::string name;
  std::string slurm_kind;  // As PoolNode::kind.
  NodeShape shape;
};

// What is odd about a node, in words, with the nodes of which it is true.
using Oddities = std::map<std::string, Hosts>;

struct NodeGroup {
  Hosts hosts;           // Any odd ones are among them.
  NodeShape shape;       // That of a member with the most Active rails.
  double rate_gbps = 0;  // That of most rails.
  Oddities oddities;

  [[nodiscard]] Hosts ordinary_hosts() const;
};

struct NodeGroups {
  std::vector<NodeGroup> groups;
  Oddities left_out;  // No group's settings would be safe for these nodes.
};

// Nodes are identical if their rails have the same names and chips. A few nodes that merely lack some rails of a group
// are odd members of that group, and no node by itself makes a group.
NodeGroups group_nodes(const std::vector<SurveyedNode>& nodes);

}  // namespace fabric_check
