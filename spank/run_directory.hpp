// The private directories of steps and their jobs. Root makes and removes them, and never reads what is in them.
#pragma once

#include <sys/types.h>

#include <string>

#include "core/base/system/fd.hpp"
#include "core/base/system/files.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {

// A step's claim is beside its directory and not in it, so that the user can neither hold nor remove the claim.
inline constexpr std::string_view claim_suffix = ".claim";

// The step's slurmstepd must keep the descriptor: once that is closed, however that came about, the step is over.
Result<Fd> make_run_directories(const StepRequest& step, uid_t owner, gid_t group);

void remove_run_directories(const StepRequest& step);
bool has_step_here(std::uint32_t job);
void remove_job_directory(std::uint32_t job);
void remove_hiding_files(std::uint32_t job);

// Removes what killed steps left behind, and the directories of jobs that have long had no step.
void remove_stale_run_directories();

}  // namespace fabric_check
