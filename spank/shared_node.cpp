#include "spank/shared_node.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/base/system/fd.hpp"
#include "core/base/text.hpp"
#include "spank/run_directory.hpp"

namespace fabric_check {
namespace {

// It makes no file, so none can outlive its job.
void mark_file(const std::string& path) {
  const Fd file{open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW)};
  if (file) write_all(file.get(), "1");
}

bool is_marked(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && status.st_size > 0;
}

// Its title is "slurmstepd: [JOB.STEP]".
bool is_step_of_another_job(const std::string& process, std::uint32_t job) {
  const std::string folder = "/proc/" + process;
  if (!parse_integer<int>(process) || read_file(folder + "/comm", 64).value_or("") != "slurmstepd\n") return false;
  const std::string title = read_file(folder + "/cmdline", 1 << 16).value_or("");
  const auto rest = after_prefix(title, "slurmstepd: [");
  return rest && !rest->starts_with(std::to_string(job) + ".");
}

}  // namespace

void mark_others_as_shared(std::uint32_t job) {
  const std::string own = std::to_string(job) + ".";
  for (const auto& [folder, suffix] :
       {std::pair{applied_results, std::string_view{".shared"}}, std::pair{steps_root, claim_suffix}}) {
    for (const std::string& name : list_directory(folder)) {
      if (name.ends_with(suffix) && !name.starts_with(own)) mark_file(folder + ("/" + name));
    }
  }
}

bool runs_step_of_another_job(std::uint32_t job) {
  return std::ranges::any_of(list_directory("/proc"),
                             [&](const std::string& process) { return is_step_of_another_job(process, job); });
}

bool shares_node(const StepRequest& step) {
  return is_marked(shared_path(step.job)) || is_marked(step.directory() + std::string{claim_suffix}) ||
         runs_step_of_another_job(step.job);
}

}  // namespace fabric_check
