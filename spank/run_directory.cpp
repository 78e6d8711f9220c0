#include "spank/run_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>
#include <ctime>

#include "core/base/system/fd.hpp"
#include "core/base/system/lock.hpp"
#include "core/base/text.hpp"
#include "spank/watcher_line.hpp"

namespace fabric_check {
namespace {

// A process of the user's may be making files as fast as they go. A later clean-up removes what is left.
constexpr std::chrono::seconds removal_patience{5};

// Without an epilog, nothing tells when a job has ended.
constexpr std::time_t idle_job_seconds = std::time_t{24} * 3600;
constexpr std::chrono::seconds claim_patience{1};

Fd open_directory_in(int parent, const std::string& name) {
  return Fd{openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
}

std::vector<std::string> names_in(const Fd& directory) {
  return list_directory("/proc/self/fd/" + std::to_string(directory.get()));
}

bool remove_file_or_empty_directory(int parent, const std::string& name) {
  return unlinkat(parent, name.c_str(), 0) == 0 || errno == ENOENT || unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0;
}

// Removes what it can from that directory of `top`, and moves the rest up into `top`. True if anything has changed.
bool empty_into_top(const Fd& top, const std::string& name, std::uint64_t& moves) {
  const Fd directory = open_directory_in(top.get(), name);
  bool changed = false;
  for (const std::string& entry : directory ? names_in(directory) : std::vector<std::string>{}) {
    const std::string new_name = "moved." + std::to_string(++moves);
    changed |= remove_file_or_empty_directory(directory.get(), entry) ||
               renameat(directory.get(), entry.c_str(), top.get(), new_name.c_str()) == 0 || errno == ENOTEMPTY ||
               errno == ENOTDIR;
  }
  return changed;
}

// It follows no link. The user chooses how deep the tree is, so it is flattened, with two directories open at most.
bool remove_tree(const std::string& path) {
  const Time deadline = Clock::now() + removal_patience;
  const Fd top = open_directory_in(AT_FDCWD, path);
  std::uint64_t moves = 0;
  for (bool changed = static_cast<bool>(top); changed && Clock::now() < deadline;) {
    changed = false;
    for (const std::string& name : names_in(top))
      changed |= remove_file_or_empty_directory(top.get(), name) || empty_into_top(top, name, moves);
  }
  return remove_file_or_empty_directory(AT_FDCWD, path);
}

bool make_private_directory(const std::string& path, uid_t owner, gid_t group) {
  return (mkdir(path.c_str(), 0) == 0 || errno == EEXIST) && chmod(path.c_str(), S_IRWXU) == 0 &&
         lchown(path.c_str(), owner, group) == 0;
}

bool has_steps(std::uint32_t job, const std::vector<std::string>& names) {
  const std::string prefix = std::to_string(job) + ".";
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) { return name.starts_with(prefix); });
}

// A clean-up may have removed the file while we waited for its lock.
bool is_still_linked(const Fd& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 && status.st_nlink > 0;
}

Result<Fd> claim_directory(const std::string& path) {
  const Time deadline = Clock::now() + claim_patience;
  while (true) {
    Result<Fd> claim = lock_file(path + std::string{claim_suffix}, deadline);
    if (!claim || is_still_linked(*claim) || Clock::now() >= deadline) return claim;
  }
}

// The caller holds its claim, which stays, for a later clean-up, while the directory does.
// The job's directory stays if it has other steps, or holds anything for later ones.
void remove_step_directory(const std::string& path, std::uint32_t job) {
  if (!remove_tree(path)) return;
  unlink((path + std::string{claim_suffix}).c_str());
  if (has_steps(job, list_directory(steps_root))) return;
  dismiss_users_watcher(job);
  rmdir(job_directory(job).c_str());
}

void remove_if_abandoned(const std::string& claim_name) {
  const auto job = parse_integer<std::uint32_t>(claim_name.substr(0, claim_name.find('.')));
  const std::string path = steps_root + ("/" + claim_name);
  const Fd claim{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW)};
  if (!job || !claim || flock(claim.get(), LOCK_EX | LOCK_NB) != 0 || !is_still_linked(claim)) return;
  remove_step_directory(path.substr(0, path.size() - claim_suffix.size()), *job);
}

bool is_long_idle(std::uint32_t job, const std::vector<std::string>& names) {
  struct stat status {};
  return !has_steps(job, names) && lstat(job_directory(job).c_str(), &status) == 0 &&
         std::time(nullptr) - status.st_ctime > idle_job_seconds;
}

}  // namespace

Result<Fd> make_run_directories(const StepRequest& step, uid_t owner, gid_t group) {
  if (auto made = make_directories(steps_root); !made) return tl::unexpected(made.error());
  const std::string path = step.directory();
  Result<Fd> claim = claim_directory(path);
  if (!claim) return claim;
  // A requeued job's steps are numbered from the start again.
  remove_tree(path);
  if (!make_private_directory(path, owner, group)) return system_failure(path);
  // The step can do without this one.
  make_private_directory(job_directory(step.job), owner, group);
  return claim;
}

void remove_run_directories(const StepRequest& step) { remove_step_directory(step.directory(), step.job); }

void remove_stale_run_directories() {
  const std::vector<std::string> names = list_directory(steps_root);
  for (const std::string& name : names) {
    if (name.ends_with(claim_suffix)) remove_if_abandoned(name);
    const auto job = parse_integer<std::uint32_t>(name);
    if (job && is_long_idle(*job, names)) remove_job_directory(*job);
  }
}

bool has_step_here(std::uint32_t job) { return has_steps(job, list_directory(steps_root)); }

void remove_job_directory(std::uint32_t job) {
  dismiss_users_watcher(job);
  remove_tree(job_directory(job));
}

void remove_hiding_files(std::uint32_t job) { remove_tree(HidingFiles{job}.directory); }

}  // namespace fabric_check
