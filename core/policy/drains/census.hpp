// Counts the drains and faults of the whole cluster, to apply `max_drained` and to recognise an incident.
#pragma once

#include <map>

#include "core/base/host_list.hpp"
#include "core/model/config.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

struct Census {
  int cluster_size = 0;
  Hosts counted;                        // The nodes that count against the budget.
  std::map<std::string, Hosts> faulty;  // The faulty nodes by finding code, whether drained or not.
  Hosts under_maintenance;
  FABRIC_CHECK_FIELDS(Census, cluster_size, counted, faulty, under_maintenance);
};

int allowed_drains(const DrainBudget& budget, int cluster_size);

// True if we have drained the node. Also true if a recent drain of ours was lost without a repair, as when a cloud
// replaces the node.
bool counts_against_budget(const PoolNode& node, std::int64_t now);

Census take_census(const std::vector<PoolNode>& pool, std::int64_t now);

}  // namespace fabric_check
