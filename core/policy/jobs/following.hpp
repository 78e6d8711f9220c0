// Brings a requeued job's start forward, once its nodes have finished with the refused run.
#pragma once

#include "core/policy/action_log.hpp"
#include "core/policy/controller.hpp"

namespace fabric_check {

std::string restart_reservation(std::uint32_t job);

// The start time that a job gets when it is requeued. The job keeps this time if no follower changes it. Slurm's
// default would start the job in the very second in which its prolog is most likely to be skipped.
std::int64_t unattended_begin(const RestartLimits& limits, std::int64_t now);

// Whether the requeued job may yet get its wait from a follower, in place of that start time.
bool may_yet_get_its_wait(const JobRecord& job, std::int64_t now);

// Updates the job and each component that it leads.
Result<> update_all(const JobRecord& leader, const JobUpdate& update, Controller& controller);

// Blocks until the job's epilogs have ended, and for some seconds more. For a heterogeneous job, blocks until the job
// is due to start.
void follow_up(const FollowUp& work, Controller& controller, ActionLog& actions);

}  // namespace fabric_check
