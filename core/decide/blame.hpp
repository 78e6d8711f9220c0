// Which end of a failed probe is at fault.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "core/base/rank_set.hpp"

namespace fabric_check {

// How `node` fared with `partner`. List a meeting from both ends if its direction does not matter.
struct Meeting {
  int node = 0;
  int partner = 0;
  bool passed = false;
  bool lost_rail = false;  // Whether or not another rail passed.
};

struct Blame {
  std::map<int, RankSet> culprits;  // Each with the partners that it failed with.
  RankSet isolated;                 // Nodes that passed with nobody, blamed or not.
  bool widespread = false;          // That is most of them.
};

// A node is at fault if it passes with nobody, and fails with two credible partners that pass with others.
// Where most nodes pass with nobody the fault is the fabric's, and no node is blamed.
Blame assign_blame(const std::vector<Meeting>& meetings, const std::function<bool(int)>& credible);

}  // namespace fabric_check
