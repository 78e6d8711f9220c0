// Probes the paths that libraries' settings name. They refuse, mark and drain nothing.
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

// `basis` has the nodes' profiles. If it has probed, a path is judged beside it, and else beside a further round on the
// default path. What the choice has tried already is not tried again.
PathFindings try_paths(const Job& job, std::span<const Round> rounds, const Round& basis, const Choice& choice);

}  // namespace fabric_check
