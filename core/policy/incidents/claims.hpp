// Which notices are due for what many nodes have in common. The node that tells the site of an incident, or of a spent
// budget, leaves a mark of that, its claim, on one node that all can find. The others then say nothing.
#pragma once

#include "core/policy/incidents/incidents.hpp"
#include "core/policy/notice.hpp"

namespace fabric_check {

struct DueNotice {
  Mark claim;
  Notice notice;
};

// Those that may be of an incident that has just begun.
std::vector<Symptom> recent_losses(const PoolNode& own, std::int64_t now);
// The node then need not look at the other nodes.
bool are_all_claimed(const std::vector<Symptom>& losses, const Marks& claims);
bool awaits_budget_claim(const PoolNode& own, const Marks& claims);

// The lost rails that are of no incident.
std::vector<Notice> lone_losses(std::vector<Notice> lost_rails, const PoolNode& own,
                                const std::vector<Incident>& incidents);

// For what this node has a part in, and nobody has claimed.
std::vector<DueNotice> unclaimed(const PoolNode& own, const std::vector<PoolNode>& pool,
                                 const std::vector<Incident>& incidents, const Marks& claims);

// Whether two nodes have claimed one thing.
bool are_rivals(const Mark& a, const Mark& b);

bool is_over(const Mark& claim, const std::vector<PoolNode>& pool, const std::vector<Incident>& incidents);

// Nothing for the budget. `nodes` are those that the first notice named.
std::optional<Notice> end_notice(const Mark& claim, const std::string& nodes, const std::vector<PoolNode>& pool);

}  // namespace fabric_check
