// What the whole cluster has of drains and faults, for `max_drained` and to tell an incident.
#pragma once

#include <map>

#include "core/base/host_list.hpp"
#include "core/model/config.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

struct Census {
  int cluster_size = 0;
  Hosts counted;                        // Against the budget.
  std::map<std::string, Hosts> faulty;  // By code, whether drained or not.
  Hosts under_maintenance;
  FABRIC_CHECK_FIELDS(Census, cluster_size, counted, faulty, under_maintenance);
};

int allowed_drains(const DrainBudget& budget, int cluster_size);

// The node has our reason, or lost it lately to something that did not repair it, as when a cloud replaces it.
bool counts_against_budget(const PoolNode& node, std::int64_t now);

Census take_census(const std::vector<PoolNode>& pool, std::int64_t now);

}  // namespace fabric_check
