// The settings for a node outside any job. The node may be in several partitions, or in none.
#pragma once

#include <string>
#include <vector>

#include "core/model/config.hpp"

namespace fabric_check {

// The settings for draining a node. They drain the node only if the settings of all its partitions would.
Config mildest_settings(const Config& config, const std::vector<std::string>& partitions);
// The settings for passing and resuming a node. The node passes only if it would pass in all its partitions. It may be
// resumed if any of its partitions could have drained it.
Config strictest_settings(const Config& config, const std::vector<std::string>& partitions);
// The name of every partition that has settings of its own, and an empty name that stands for all other partitions.
std::vector<std::string> all_partitions(const Config& config);

}  // namespace fabric_check
