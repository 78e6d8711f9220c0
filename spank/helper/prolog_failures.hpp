// For `srun --no-allocate`, Slurm runs the site's prolog with a made-up job number, and drains the node if the prolog
// fails. A prolog that asks the controller about its job does fail then, on a node that is healthy.
#pragma once

#include <cstdint>

#include "core/base/host_list.hpp"

namespace fabric_check {

inline constexpr const char* prolog_guard_line = R"([ "$SLURM_JOB_ID" -lt 4294901760 ] || exit 0)";

// The nodes on which, by srun's errors, the prolog has failed. Each drain that Slurm made of it is lifted. `launched`
// is when srun began, in seconds since the epoch. libslurm must be open.
Hosts undo_prolog_failures(std::string_view srun_errors, std::int64_t launched);

// With the remedy.
std::string prolog_failure_text();

}  // namespace fabric_check
