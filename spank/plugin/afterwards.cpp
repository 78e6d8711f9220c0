#include "spank/plugin/afterwards.hpp"

#include <fcntl.h>

#include <array>

#include "core/base/text.hpp"
#include "spank/plugin/helper.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds afterwards_patience{2};
constexpr std::size_t max_afterwards_bytes = 64 << 10;
constexpr std::size_t most_passed_variables = 100;
constexpr std::size_t max_passed_variable_bytes = 200;

// Those that may say why a job ran over TCP.
void add_library_variables(spank_t spank, std::vector<std::string>& words) {
  constexpr std::array prefixes{"UCX_",
                                "FI_",
                                "I_MPI_",
                                "OMPI_MCA_",
                                "NCCL_",
                                "PSM3_",
                                "MPIR_CVAR_",
                                "FABRIC_CHECK_SLOW_PATH=",
                                "SLURMD_NODENAME=",
                                "SLURM_JOB_PARTITION="};
  for (char** entry = job_environment(spank);
       entry != nullptr && *entry != nullptr && words.size() < most_passed_variables; ++entry) {
    const std::string_view text = *entry;
    if (std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) { return text.starts_with(prefix); }))
      words.emplace_back(text.substr(0, max_passed_variable_bytes));
  }
}

}  // namespace

void tell_afterwards(spank_t spank, const StepRequest& request, const TaskUser& user, pid_t step_daemon, bool failed) {
  if (access(watch_path(request.job).c_str(), F_OK) != 0 &&
      faccessat(AT_FDCWD, request.watch_file().c_str(), F_OK, AT_SYMLINK_NOFOLLOW) != 0)
    return;
  std::vector<std::string> more{std::to_string(user.uid), std::to_string(user.gid), failed ? "failed" : "",
                                std::to_string(step_daemon)};
  add_library_variables(spank, more);
  const Result<std::string> told = start_helper("internal-afterwards", request, more).and_then([](Child helper) {
    return helper.finish(Clock::now() + afterwards_patience, max_afterwards_bytes);
  });
  const std::string text = told.value_or("");
  for (const std::string_view line : split(text, '\n')) slurm_spank_log("fabric-check: %s", printable(line).c_str());
}

}  // namespace fabric_check
