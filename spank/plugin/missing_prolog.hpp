// What the prolog has left for a job on this node, and what is done where Slurm has skipped it.
#pragma once

#include "core/step/step_protocol.hpp"
#include "spank/plugin/outpost.hpp"
#include "spank/plugin/spank.hpp"

namespace fabric_check {

bool has_stored_result(std::uint32_t job);
// There was no room to store it.
bool has_lost_result(std::uint32_t job);
// A check that ran aside may have stored nothing. Only a process that sees the node's own /run can tell.
bool has_nothing_to_apply(const StepRequest& request);
bool has_lost_refusal(std::uint32_t job);

// As root, at a step's launch. If the job has had no prolog here, this starts the prolog's check and gives true.
bool stand_in_for_prolog(spank_t spank, const StepRequest& request, const TaskUser& user);

// In a task that is still root, while a check is pending. A script is launched on one node only, so it must rouse the
// others.
void wait_for_prolog(const StepRequest& request, char** job_environment, const TaskUser& user, bool rouses_others);

}  // namespace fabric_check
