// The nodes that a job was refused for remember the job. Once these nodes pass a check, they lift the job's exclusions
// and end its wait.
#pragma once

#include "core/policy/action_log.hpp"
#include "core/policy/controller.hpp"
#include "core/policy/ledger/ledger.hpp"

namespace fabric_check {

// Updates the node's waiting jobs after a check of `job`.
std::vector<WaitingJob> with_refused_job(std::vector<WaitingJob> jobs, std::uint32_t job, const NodeCheck& check);

// Remembers a job that was requeued after a fault on this node. `on_fault` may make the job exclude the node, and the
// node must lift that exclusion after its repair.
std::vector<WaitingJob> with_moved_job(std::vector<WaitingJob> jobs, std::uint32_t job, const std::string& node);

// Which faults a check shows to be repaired: none, the faults that a node can see alone, or all.
enum class Repair { none, own_faults, all_faults };
// The check must be in the history already.
Repair repair_shown(const NodeCheck& check, const History& history);

// A job that asked for more rails than the node had left is woken only once this is true.
bool has_all_rails(const NodeCheck& check, const History& history);

bool is_due(const WaitingJob& waiting, Repair repair, std::int64_t now);

// Lifts the job's exclusions, and ends its wait if the repair allows. Returns what is left to do for the job, if
// anything.
std::optional<WaitingJob> wake_job(WaitingJob waiting, Repair repair, std::int64_t now, Controller& controller,
                                   ActionLog& actions);

// Undoes our changes to a pending job, for a site that turns the check off: ends the wait, lifts our exclusions and
// unpins the priority. The Comments of the nodes in `pool` say which exclusions are ours.
Result<> let_go(const JobRecord& job, const std::vector<PoolNode>& pool, std::int64_t now, Controller& controller,
                ActionLog& actions);

}  // namespace fabric_check
