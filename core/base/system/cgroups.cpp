#include "core/base/system/cgroups.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/system/fd.hpp"
#include "core/base/system/files.hpp"
#include "core/base/text.hpp"

namespace fabric_check {
namespace {

std::string cgroup_file(const std::string& path) {
  constexpr std::size_t max_cgroup_file_bytes = 1 << 16;
  return read_file(path, max_cgroup_file_bytes).value_or("");
}

std::string members_file(std::string_view controllers, std::string_view path) {
  return std::string{"/sys/fs/cgroup/"}.append(controllers).append(path).append("/cgroup.procs");
}

}  // namespace

// A line is "NUMBER:CONTROLLERS:PATH". Version 2 names no controller.
void join_cgroups_of(pid_t other, Controllers controllers) {
  const std::string own = cgroup_file("/proc/self/cgroup");
  const std::string theirs = cgroup_file("/proc/" + std::to_string(other) + "/cgroup");
  for (const std::string_view line : split(theirs, '\n')) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos || contains(split(own, '\n'), line)) continue;
    const std::string_view named = line.substr(first + 1, second - first - 1);
    if (controllers == Controllers::devices && !named.empty() && named != "devices") continue;
    if (const Fd members{open(members_file(named, line.substr(second + 1)).c_str(), O_WRONLY | O_CLOEXEC)})
      write_all(members.get(), std::to_string(getpid()));
  }
}

bool is_alone_in_cgroup() {
  const std::string own = cgroup_file("/proc/self/cgroup");
  const auto path = after_prefix(trim(own), "0::");
  return path && trim(cgroup_file(members_file("", *path))) == std::to_string(getpid());
}

}  // namespace fabric_check
