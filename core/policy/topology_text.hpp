// Slurm's topology, as scontrol prints it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/switch.hpp"

namespace fabric_check {

// From `scontrol show topology`.
SwitchTree parse_topology(std::string_view text);

// From `scontrol show topoconf`, which prints topology.yaml.
std::vector<std::string> topology_names(std::string_view text);

// A site may schedule by blocks, or not by topology at all, and still describe its switches for some partition. So
// trees go before blocks. A topology is left out if an earlier one has any of its nodes or names.
SwitchTree combined(std::vector<SwitchTree> topologies);

}  // namespace fabric_check
