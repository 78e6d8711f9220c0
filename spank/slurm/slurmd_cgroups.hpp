// Slurm kills all that is in a job's cgroups, however it was detached. A step is always in them, and with
// PrologFlags=RunInJob so is the prolog.
#pragma once

namespace fabric_check {

// For root's process that must outlive the job. It stays where it is if slurmd cannot be found.
void join_slurmd_cgroups();

// From Slurm 25.05, `srun --wait-for-children` ends a task only once its cgroup is empty.
bool may_hold_up_own_task();

}  // namespace fabric_check
