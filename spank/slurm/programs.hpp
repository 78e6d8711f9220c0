// Slurm's own commands, for what libslurm does only inside them.
#pragma once

#include <vector>

#include "core/base/environment.hpp"
#include "core/base/system/clock.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// Beside the srun of the build, else on that search path.
std::string slurm_program(const std::string& name, const std::string& search_path);

// Of our environment, only what leads to the cluster.
Environment cluster_environment();

// srun takes most of its options from variables too, and a job's would reshape or redirect a step of ours.
Environment without_srun_options(Environment job, const std::vector<std::string>& kept = {});

// srun's options for one task on each of that many nodes, none of which ends the others.
std::vector<std::string> one_task_on_each(std::size_t nodes);

struct ProgramOutput {
  std::string text;
  Result<> ended;
  std::string errors;  // Apart, since srun would put its own in the middle of a long line.
};

// `arguments[0]` is a name such as "scontrol". It gets the cluster's environment.
ProgramOutput run_slurm_program(std::vector<std::string> arguments, Time deadline);

}  // namespace fabric_check
