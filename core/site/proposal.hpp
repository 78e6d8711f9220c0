// The settings that `survey` proposes for a group of nodes. What a site names is no longer in doubt, so a network that
// might be for storage or for TCP is named only once pings have passed on it.
#pragma once

#include <functional>

#include "core/site/node_groups.hpp"

namespace fabric_check {

struct Proposal {
  NodeGroup group;
  std::optional<Fabric> fabric;    // Absent: nothing is proposed.
  std::vector<std::string> rails;  // Labels.
  std::vector<std::string> reasons;
  std::string silent_rails;  // The reason that says which rails are left out because no ping passed on them, if any.
};

// One check of these nodes together, which records nothing.
using TrialCheck = std::function<Verdict(const Hosts&)>;

Proposal propose_settings(NodeGroup group, const TrialCheck& check);

}  // namespace fabric_check
