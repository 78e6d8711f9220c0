// Decides which notices are due for a fault that many nodes share. The node that tells the site of an incident, or of a
// spent budget, leaves a mark, called a claim, on one node that all nodes can find. The other nodes see the claim, and
// send no notice.
#pragma once

#include "core/policy/incidents/incidents.hpp"
#include "core/policy/notice.hpp"

namespace fabric_check {

struct DueNotice {
  Mark claim;
  Notice notice;
};

// The node's losses that are recent enough to belong to an incident that has just begun.
std::vector<Symptom> recent_losses(const PoolNode& own, std::int64_t now);
// If all its losses are claimed, the node need not fetch the node table.
bool are_all_claimed(const std::vector<Symptom>& losses, const Marks& claims);
bool awaits_budget_claim(const PoolNode& own, const Marks& claims);

// The lost rails that belong to no incident.
std::vector<Notice> lone_losses(std::vector<Notice> lost_rails, const PoolNode& own,
                                const std::vector<Incident>& incidents);

// The notices that involve this node, and that no node has claimed yet.
std::vector<DueNotice> unclaimed(const PoolNode& own, const std::vector<PoolNode>& pool,
                                 const std::vector<Incident>& incidents, const Marks& claims);

// Whether two claims are about the same incident, or both about the budget.
bool are_rivals(const Mark& a, const Mark& b);

bool is_over(const Mark& claim, const std::vector<PoolNode>& pool, const std::vector<Incident>& incidents);

// Returns nothing for a claim about the budget. `nodes` are the nodes that the first notice named.
std::optional<Notice> end_notice(const Mark& claim, const std::string& nodes, const std::vector<PoolNode>& pool);

}  // namespace fabric_check
