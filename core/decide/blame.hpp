// Works out which end of a failed probe is at fault.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "core/base/rank_set.hpp"

namespace fabric_check {

// The result of a probe between `node` and `partner`. List it from both ends if the direction does not matter.
struct Meeting {
  int node = 0;
  int partner = 0;
  bool passed = false;
  bool lost_rail = false;  // At least one rail failed, even if another rail passed.
};

struct Blame {
  std::map<int, RankSet> culprits;  // Each blamed node, and the partners that it failed with.
  RankSet isolated;                 // Nodes that passed with no partner, whether or not they are blamed.
  bool widespread = false;          // More than half of the nodes are isolated.
};

// Blames a node that passes with no partner, if it fails with at least two credible partners that pass with other
// nodes. If most nodes pass with no partner, the fabric is at fault and no node is blamed.
Blame assign_blame(const std::vector<Meeting>& meetings, const std::function<bool(int)>& credible);

}  // namespace fabric_check
