// Nodes, as the controller has them.
#pragma once

#include <string>
#include <vector>

#include "core/base/system/files.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

inline std::string no_such_node(const std::string& name) { return "Slurm has no node " + name; }

Result<std::vector<PoolNode>> load_pool();
Result<PoolNode> load_node(std::string name);
// The node that slurm.conf puts on this host, if any. It costs no call to the controller.
std::string node_on_host(const std::string& host);
// Overwrites any reason, so look first.
Result<> drain_node(std::string name, std::string reason);
// Lifts the drain, and brings the node back if it is down.
Result<> resume_node(PoolNode node);

// This node's own. It may block for many seconds.
bool slurmd_answers();
// A step outside any allocation counts as a job of its own.
bool slurmd_runs_several_jobs();

// Overwrites all of it, so look first.
Result<> set_node_comment(std::string name, std::string comment, std::optional<std::uint32_t> weight = std::nullopt);
Result<> set_node_weight(std::string name, std::uint32_t weight);

}  // namespace fabric_check
