#include "spank/plugin/hiding.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <cerrno>

#include "core/base/system/fd.hpp"
#include "core/base/text.hpp"
#include "core/model/change.hpp"
#include "core/model/options.hpp"
#include "spank/plugin/consult.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_hiding_file_bytes = 64 << 10;

// Only the mount that holds the path stops passing new mounts on to the node. All others stay as they are, so that
// automounts still arrive, and the job's other tasks still see what this one mounts.
Result<> keep_mounts_inside(std::string path) {
  while (mount(nullptr, path.c_str(), nullptr, MS_SLAVE, nullptr) != 0) {
    if (errno != EINVAL || path == "/") return system_failure("mount " + path);
    path.erase(std::max<std::size_t>(path.rfind('/'), 1));
  }
  return {};
}

Result<> cover(const std::string& path, const std::string& with) {
  return keep_mounts_inside(path).and_then([&]() -> Result<> {
    if (mount(with.c_str(), path.c_str(), nullptr, MS_BIND, nullptr) != 0) return system_failure("mount " + path);
    return {};
  });
}

}  // namespace

bool has_devices_to_hide(const StepRequest& request) {
  if (access(HidingFiles{request.job}.directory.c_str(), F_OK) != 0) return false;
  const auto options = parse_options(request.items.value_or(""));
  return options && allows_hiding(*options);
}

Result<> hide_devices(std::uint32_t job) {
  const HidingFiles files{job};
  const Result<std::string> device_files = read_file(files.device_files, max_hiding_file_bytes);
  if (!device_files)
    return tl::unexpected(read_file(files.obstacle, max_hiding_file_bytes).value_or(device_files.error()));
  if (unshare(CLONE_NEWNS) != 0) return system_failure("unshare");

  std::vector<std::pair<std::string, std::string>> covers{{device_list_path, files.device_list}};
  if (access(files.character_devices.c_str(), F_OK) == 0)
    covers.emplace_back(character_devices_path, files.character_devices);
  for (const std::string_view path : split(*device_files, '\n')) covers.emplace_back(path, files.placeholder);
  for (std::size_t done = 0; done < covers.size(); ++done) {
    Result<> covered = cover(covers[done].first, covers[done].second);
    if (covered) continue;
    // A device that is half hidden may confuse a library more than one that is there.
    while (done > 0) umount2(covers[--done].first.c_str(), MNT_DETACH);
    return covered;
  }
  return {};
}

void tell_of_failed_hiding(const StepRequest& request, const std::string& node, const std::string& cause) {
  const std::string note = job_directory(request.job) + "/not-hidden";
  const Fd first{open(note.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
  if (!first && errno == EEXIST) return;
  say_to_user("warning: " + printable(node) + ": the lost rail could not be hidden (" + printable(cause) + "); " +
              later_values_win);
}

}  // namespace fabric_check
