// Slurm's topology, as scontrol prints it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/switch.hpp"

namespace fabric_check {

// Parses the output of `scontrol show topology`.
SwitchTree parse_topology(std::string_view text);

// Reads the names from the output of `scontrol show topoconf`, which prints topology.yaml.
std::vector<std::string> topology_names(std::string_view text);

// Merges several topologies into one. Trees go before blocks, because a site that schedules by blocks, or by no
// topology, may still describe its switches for some partition. A topology is left out if it shares a node or a switch
// name with an earlier topology.
SwitchTree combined(std::vector<SwitchTree> topologies);

}  // namespace fabric_check
