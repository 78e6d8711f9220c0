// What Slurm's accounting has kept of ours.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "core/base/system/files.hpp"

namespace fabric_check {

// The AdminComments with text of ours, by job. `selection` are options of sacct. None if the site has no slurmdbd.
Result<std::map<std::uint32_t, std::string>> accounted_comments(const std::vector<std::string>& selection);

}  // namespace fabric_check
