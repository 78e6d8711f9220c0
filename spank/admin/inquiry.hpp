// Root's questions to nodes, outside any job. Slurm runs the prolog for them, so where the site has one of its own,
// no node that has a job is asked.
#pragma once

#include <map>

#include "core/base/codec.hpp"
#include "core/base/host_list.hpp"
#include "core/base/system/files.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

struct NodeAnswer {
  Result<std::string> text;  // Or why the node gave none.
  bool was_reached = false;  // The node has run the helper, or has tried to.

  template <typename Value>
  [[nodiscard]] Result<Value> as(int version) const {
    return text.and_then([&](const std::string& encoded) { return decode_versioned<Value>(encoded, version); });
  }
};

using NodeAnswers = std::map<std::string, NodeAnswer>;

// Each of the hosts runs the helper as `command HOSTS ARGUMENTS...`, and the result has them all.
NodeAnswers ask_nodes(const std::vector<PoolNode>& pool, const Hosts& hosts, const std::string& command,
                      const std::vector<std::string>& arguments);

// What that command does with its answer.
void give_answer(const std::string& host_list, const std::string& answer);

}  // namespace fabric_check
