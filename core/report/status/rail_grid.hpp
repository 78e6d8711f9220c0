// The nodes by their rails, in groups that follow the leaf switches.
#pragma once

#include "core/report/status/cluster_status.hpp"

namespace fabric_check {

enum class Shade { ok, warning, unknown, lost };
constexpr auto names_of(Shade /*tag*/) { return std::array{"ok", "warning", "unknown", "lost"}; }

struct GridNode {
  std::string name;
  std::vector<Shade> rails;  // Just one where their number is not known.
  std::string words;
};

struct GridGroup {
  std::string name;     // The leaf's, if any.
  std::string suspect;  // The switch, if it or one above it is.
  std::vector<GridNode> nodes;
};

// A healthy node writes nothing to Slurm, so it is taken to have as many rails as other nodes of the same kind.
std::vector<GridGroup> rail_grid(const ClusterStatus& status, const std::vector<PoolNode>& pool,
                                 const SwitchTree& tree);

}  // namespace fabric_check
