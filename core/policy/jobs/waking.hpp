// The nodes that a job was refused for remember it. Once they pass, they lift their exclusion and end its wait.
#pragma once

#include "core/policy/action_log.hpp"
#include "core/policy/controller.hpp"
#include "core/policy/ledger/ledger.hpp"

namespace fabric_check {

// After a check of that job.
std::vector<WaitingJob> with_refused_job(std::vector<WaitingJob> jobs, std::uint32_t job, const NodeCheck& check);

// The job was requeued after a fault here. `on_fault` may be making it exclude the node, which the repair is to lift.
std::vector<WaitingJob> with_moved_job(std::vector<WaitingJob> jobs, std::uint32_t job, const std::string& node);

// What a check shows of the faults that jobs are waiting on.
enum class Repair { none, own_faults, all_faults };
// The check must be in the history already.
Repair repair_shown(const NodeCheck& check, const History& history);

// Until then, no repair ends the wait of a job that has asked for more rails than the node had left.
bool has_all_rails(const NodeCheck& check, const History& history);

bool is_due(const WaitingJob& waiting, Repair repair, std::int64_t now);

// Gives what is left to do for that job, if anything.
std::optional<WaitingJob> wake_job(WaitingJob waiting, Repair repair, std::int64_t now, Controller& controller,
                                   ActionLog& actions);

// For a site that turns the check off: it ends a pending job's wait, and takes back its exclusions and its priority.
// `pool` has the nodes, whose Comments say what they excluded.
Result<> let_go(const JobRecord& job, const std::vector<PoolNode>& pool, std::int64_t now, Controller& controller,
                ActionLog& actions);

}  // namespace fabric_check
