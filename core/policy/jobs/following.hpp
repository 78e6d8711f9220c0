// Brings a requeued job's start forward, once its nodes have finished with the refused run.
#pragma once

#include "core/policy/action_log.hpp"
#include "core/policy/controller.hpp"

namespace fabric_check {

std::string restart_reservation(std::uint32_t job);

// The start that a job is given as it is requeued, and keeps if no follower gets to it. Slurm's own would be the very
// second in which a prolog is likeliest to be skipped.
std::int64_t unattended_begin(const RestartLimits& limits, std::int64_t now);

// The job, and each component that it leads.
Result<> update_all(const JobRecord& leader, const JobUpdate& update, Controller& controller);

// It takes as long as the job's epilogs do, and some seconds more. A heterogeneous job is followed until it is due.
void follow_up(const FollowUp& work, Controller& controller, ActionLog& actions);

}  // namespace fabric_check
