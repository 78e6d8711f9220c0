#include "spank/plugin/run_directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/system/fd.hpp"

namespace fabric_check {
namespace {

constexpr int max_removal_depth = 16;

void remove_entry(int parent, const std::string& name, int depth) {
  if (unlinkat(parent, name.c_str(), 0) == 0 || depth == max_removal_depth) return;
  const Fd directory{openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  if (!directory) return;
  for (const std::string& entry : list_directory("/proc/self/fd/" + std::to_string(directory.get()))) {
    remove_entry(directory.get(), entry, depth + 1);
  }
  unlinkat(parent, name.c_str(), AT_REMOVEDIR);
}

}  // namespace

Result<> make_run_directory(const std::string& path, uid_t owner, gid_t group) {
  if (auto made = make_directories(path.substr(0, path.rfind('/'))); !made) return made;
  // A requeued job's steps are numbered from the start again.
  remove_run_directory(path);
  if (mkdir(path.c_str(), 0) != 0 || chmod(path.c_str(), S_IRWXU) != 0 || lchown(path.c_str(), owner, group) != 0) {
    return system_failure(path);
  }
  return {};
}

void remove_run_directory(const std::string& path) { remove_entry(AT_FDCWD, path, 0); }

}  // namespace fabric_check
