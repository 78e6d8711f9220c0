// Probes the paths that libraries' settings name. A silent path never refuses a job, and never marks or drains a node.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/decide/diagnosis.hpp"

namespace fabric_check {

struct PathFindings {
  std::vector<TriedPath> tried;
  Grouped<Finding> findings;
  std::optional<NextRound> further;
};

// `basis` is the round that has the nodes' profiles. If `basis` probed, each path is compared with it. Otherwise each
// path is compared with an extra round on the default path. Paths that are in `choice` already are not tried again.
PathFindings try_paths(const Job& job, std::span<const Round> rounds, const Round& basis, const Choice& choice);

}  // namespace fabric_check
