// Root's questions to nodes, outside any job. Slurm runs the prolog for them, so where the site has one of its own,
// no node that has a job is asked.
#pragma once

#include <map>

#include "core/base/host_list.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// Each node runs the helper as `command HOSTS ARGUMENTS...`. The result has every node: its answer, or why it gave
// none.
std::map<std::string, Result<std::string>> ask_nodes(const Hosts& hosts, const std::string& command,
                                                     const std::vector<std::string>& arguments);

// What that command does with its answer.
void give_answer(const std::string& host_list, const std::string& answer);

}  // namespace fabric_check
