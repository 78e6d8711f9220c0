// Slurm's own commands, for what libslurm does only inside them.
#pragma once

#include <vector>

#include "core/base/environment.hpp"
#include "core/base/system/clock.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// Beside the srun of the build, else on that search path.
std::string slurm_program(const std::string& name, const std::string& search_path);

struct ProgramOutput {
  std::string text;
  Result<> ended;
  std::string errors;  // Apart, since srun would put its own in the middle of a long line.
};

// `arguments[0]` is a name such as "scontrol". Of our environment it gets only what leads to the cluster.
ProgramOutput run_slurm_program(std::vector<std::string> arguments, Time deadline);

}  // namespace fabric_check
