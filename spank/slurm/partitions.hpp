// Slurm gives a partition only with all the others, so a node keeps what it was told for a few minutes.
#pragma once

#include <map>

#include "core/base/host_list.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// `cache` is the path of a file that only root can write. The controller is asked if that is empty, or if the kept
// answer lacks the `wanted` partition.
Result<std::map<std::string, Hosts>> nodes_by_partition(const std::string& cache, const std::string& wanted);

}  // namespace fabric_check
