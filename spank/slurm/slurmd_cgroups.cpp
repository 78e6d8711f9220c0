#include "spank/slurm/slurmd_cgroups.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/base/system/files.hpp"
#include "core/base/text.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_cgroup_list_bytes = 1 << 16;

// A line is "NUMBER:CONTROLLERS:PATH". Version 2 names no controller.
void join_cgroup(std::string_view line) {
  const std::size_t first = line.find(':');
  const std::size_t second = line.find(':', first + 1);
  if (second == std::string_view::npos) return;
  const std::string_view controllers = line.substr(first + 1, second - first - 1);
  const std::string path = fmt::format("/sys/fs/cgroup/{}{}/cgroup.procs", controllers, line.substr(second + 1));
  if (const Fd members{open(path.c_str(), O_WRONLY | O_CLOEXEC)}) write_all(members.get(), std::to_string(getpid()));
}

}  // namespace

void join_slurmd_cgroups() {
  const auto slurmd = slurmd_process(read_slurm_conf().value_or(SlurmConf{}));
  if (!slurmd) return;
  const std::string own = read_file("/proc/self/cgroup", max_cgroup_list_bytes).value_or("");
  const std::string wanted = read_file(fmt::format("/proc/{}/cgroup", *slurmd), max_cgroup_list_bytes).value_or("");
  for (const std::string_view line : split(wanted, '\n')) {
    if (!contains(split(own, '\n'), line)) join_cgroup(line);
  }
}

bool may_hold_up_own_task() {
  if (built_for_release() < "25.05") return false;
  const std::string own = read_file("/proc/self/cgroup", max_cgroup_list_bytes).value_or("");
  const auto path = after_prefix(trim(own), "0::");
  return path &&
         trim(read_file(fmt::format("/sys/fs/cgroup{}/cgroup.procs", *path), max_cgroup_list_bytes).value_or("")) ==
             std::to_string(getpid());
}

}  // namespace fabric_check
