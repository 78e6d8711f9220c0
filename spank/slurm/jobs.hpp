// Jobs, as the controller has them. Each call takes a number, which means one array task and never its siblings.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "core/policy/controller.hpp"

namespace fabric_check {

Result<JobRecord> load_job(std::uint32_t job);
// The job, and any components that it leads. None if they cannot be had.
std::vector<JobRecord> load_components(std::uint32_t job);
// Those whose AdminComment has text of ours. It fetches the whole table.
Result<std::vector<JobRecord>> load_noted_jobs();
// As Controller has it. It fetches the whole table.
Result<bool> has_equal_ahead(const JobRecord& job, std::uint32_t priority);

// That node's slurmd is asked.
Result<bool> runs_script(std::string node, std::uint32_t job);

Result<> update_job(std::uint32_t job, JobUpdate update);
// Only if it is running, so that a cancelled job stays cancelled.
Result<> requeue_job(std::uint32_t job, bool hold);
// Lifts the hold of a requeue, from all components of the job that this one leads.
Result<> release_job(std::uint32_t job);
// Reaches a waiting srun or salloc, or a batch job's standard error.
Result<> notify_job(std::uint32_t job, std::string message);
Result<> fail_job(std::uint32_t job);
Result<> signal_job(std::uint32_t job, int signal, Signalled whom);
Result<> kill_step(std::uint32_t job, std::uint32_t step);

}  // namespace fabric_check
