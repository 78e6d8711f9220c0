// Slurm kills all that is in a job's cgroups, however it was detached. A step is always in them, and with
// PrologFlags=RunInJob so is the prolog.
#pragma once

namespace fabric_check {

// For root's process that must outlive the job. It stays where it is if slurmd cannot be found.
void join_slurmd_cgroups();

}  // namespace fabric_check
