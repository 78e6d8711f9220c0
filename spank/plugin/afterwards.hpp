// What a node tells the job's owner when its last task of a step has ended.
#pragma once

#include "spank/plugin/outpost.hpp"
#include "spank/plugin/spank.hpp"

namespace fabric_check {

// In slurmstepd, as root. The helper looks as the user, and Slurm carries its lines to the job's output.
void tell_afterwards(spank_t spank, const StepRequest& request, const TaskUser& user, pid_t step_daemon);

// For a step that has failed: the watcher's answer, if the step stands for its job. It starts no process, since Slurm
// may be killing all of the step's.
void tell_answer(spank_t spank, const StepRequest& request, int wait_status);

}  // namespace fabric_check
