// The private directories of steps and their jobs. Root makes and removes them, and never reads what is in them.
#pragma once

#include <sys/types.h>

#include <string>

#include "core/base/system/fd.hpp"
#include "core/base/system/files.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {

// The step's slurmstepd must keep the descriptor: once that is closed, however that came about, the step is over.
Result<Fd> make_run_directories(const StepRequest& step, uid_t owner, gid_t group);

void remove_run_directories(const StepRequest& step);
bool has_step_here(std::uint32_t job);
void remove_job_directory(std::uint32_t job);
void remove_hiding_files(std::uint32_t job);

// The node's counters say nothing of one job while another is there. Each step that ends tells the other jobs so.
void mark_others_as_shared(std::uint32_t job);
bool runs_step_of_another_job(std::uint32_t job);
// Whether a step of another job has ended since this job, or without a prolog this step, began; or runs now.
bool shares_node(const StepRequest& step);

// Removes what killed steps left behind, and the directories of jobs that have long had no step.
void remove_stale_run_directories();

}  // namespace fabric_check
