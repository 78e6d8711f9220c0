#include "spank/plugin/afterwards.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>

#include "core/base/text.hpp"
#include "core/model/options.hpp"
#include "spank/plugin/consult.hpp"
#include "spank/plugin/helper.hpp"
#include "spank/watcher_line.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds afterwards_patience{2};
constexpr std::size_t max_afterwards_bytes = 64 << 10;
constexpr std::size_t most_passed_variables = 100;
constexpr std::size_t max_passed_variable_bytes = 200;

void log_lines(const std::string& text) {
  for (const std::string_view line : split(text, '\n')) slurm_spank_log("fabric-check: %s", printable(line).c_str());
}

// Those that may say why a job ran over TCP.
void add_library_variables(spank_t spank, std::vector<std::string>& words) {
  constexpr std::array own{"FABRIC_CHECK_SLOW_PATH=", "SLURMD_NODENAME=", "SLURM_JOB_PARTITION="};
  constexpr std::array libraries{"UCX_", "FI_", "I_MPI_", "OMPI_MCA_", "NCCL_", "PSM3_", "MPIR_CVAR_"};
  const auto add_those_with = [&](const auto& prefixes) {
    for (char** entry = job_environment(spank);
         entry != nullptr && *entry != nullptr && words.size() < most_passed_variables; ++entry) {
      const std::string_view text = *entry;
      if (std::ranges::any_of(prefixes, [&](const char* prefix) { return text.starts_with(prefix); }))
        words.emplace_back(text.substr(0, max_passed_variable_bytes));
    }
  };
  // The helper's own come first, so that the limit never leaves them out.
  add_those_with(own);
  add_those_with(libraries);
}

}  // namespace

void tell_afterwards(spank_t spank, const StepRequest& request, const TaskUser& user, pid_t step_daemon) {
  if (access(baseline_path(request.job).c_str(), F_OK) != 0 &&
      faccessat(AT_FDCWD, request.baseline_file().c_str(), F_OK, AT_SYMLINK_NOFOLLOW) != 0)
    return;
  std::vector<std::string> more{std::to_string(user.uid), std::to_string(user.gid), std::to_string(step_daemon)};
  add_library_variables(spank, more);
  const Result<std::string> told = start_helper("internal-afterwards", request, more).and_then([](Child helper) {
    return helper.finish(Clock::now() + afterwards_patience, max_afterwards_bytes);
  });
  log_lines(told.value_or(""));
}

void tell_answer(spank_t spank, const StepRequest& request, int wait_status) {
  const bool is_in_batch_job = job_variable(spank, "ENVIRONMENT") == "BATCH";
  const bool speaks_for_job = request.step == batch_step || (!request.script && !is_in_batch_job && request.nodes > 1);
  if (!speaks_for_job || parse_options(request.items.value_or("")).value_or(Options{}).off || was_refused(request))
    return;
  const bool was_interrupted =
      WIFSIGNALED(wait_status) && contains(std::array{SIGINT, SIGTERM, SIGHUP}, WTERMSIG(wait_status));
  log_lines(ask_watcher(request.job,
                        {was_interrupted ? LocalNote::Kind::interrupted : LocalNote::Kind::failed, request.step}));
}

}  // namespace fabric_check
