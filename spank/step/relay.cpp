#include "spank/step/relay.hpp"

#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "core/step/step_protocol.hpp"
#include "spank/helper/commands.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/slurm/addresses.hpp"
#include "spank/slurm/programs.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_relayed_bytes = 32 << 20;

Environment relay_environment(Environment job, const std::string& items) {
  const std::vector<std::string> kept{
      "SLURM_JOB_ID",   "SLURM_JOB_NODELIST",  "SLURM_JOB_NUM_NODES", "SLURM_JOB_CPUS_PER_NODE",
      "SLURM_HET_SIZE", "SLURM_JOB_PARTITION", aliases_variable};
  job = without_srun_options(std::move(job), kept);
  if (!items.empty()) job[job_option_in_job] = items;
  job[relay_variable] = "1";
  return job;
}

}  // namespace

// A step makes each node that has had no prolog start the check.
Exit run_rouse(const StepRequest& request) {
  const Environment job = parse_environment(or_throw(read_file(request.environment_file(), max_environment_bytes)));
  const int nodes = parse_integer<int>(variable_in(job, "SLURM_JOB_NUM_NODES")).value_or(1);
  return check_allocation(job, request.items ? *request.items + "," : "", nodes, Clock::now() + max_timeout)
             ? Exit::usable
             : Exit::unknown;
}

Result<StoredResult> check_allocation(const Environment& job, const std::string& items, int nodes, Time deadline) {
  std::vector<std::string> command = one_task_on_each(nodes);
  command.insert(command.begin(), slurm_program("srun", variable_in(job, "PATH")));
  command.insert(command.end(), {"--overlap", "--input=none", "--propagate=NONE", "/bin/true"});
  auto srun = Child::spawn(command, environment_entries(relay_environment(job, items)));
  if (!srun) return tl::unexpected(srun.error());
  const std::string output = srun->read_output(deadline, max_relayed_bytes);
  const Result<> ended = srun->wait(deadline);
  if (std::optional<StoredResult> result = result_in_output(output)) return std::move(*result);
  return tl::unexpected("the step that checks all nodes " + (ended ? "gave no verdict" : ended.error()));
}

}  // namespace fabric_check
