#include "spank/pending_check.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <thread>

#include "core/base/system/fd.hpp"
#include "core/base/system/process.hpp"
#include "core/model/config.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::milliseconds pending_look_pause{5};

std::string pending_path(std::uint32_t job) { return applied_results + ("/" + std::to_string(job)) + ".pending"; }

bool is_stale(std::uint32_t job) { return access(pending_path(job).c_str(), F_OK) == 0 && !has_pending_check(job); }

}  // namespace

Result<> start_pending_check(std::uint32_t job, const std::vector<std::string>& command,
                             const std::vector<std::string>& environment) {
  if (Result<> made = make_directories(applied_results); !made) return made;
  // A check that was killed leaves its note behind.
  if (is_stale(job)) end_pending_check(job);
  const Fd note{open(pending_path(job).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)};
  if (!note) return errno == EEXIST ? Result<>{} : system_failure(pending_path(job));
  return spawn_detached(command, environment).map_error([&](const std::string& error) {
    end_pending_check(job);
    return error;
  });
}

bool has_pending_check(std::uint32_t job) {
  struct stat note {};
  return stat(pending_path(job).c_str(), &note) == 0 && std::time(nullptr) <= note.st_mtime + max_timeout.count();
}

void wait_for_pending_check(std::uint32_t job, Time deadline) {
  while (has_pending_check(job) && Clock::now() < deadline) std::this_thread::sleep_for(pending_look_pause);
}

std::function<bool()> watch_pending_check(std::uint32_t job) {
  const auto note = std::make_shared<Fd>(open(pending_path(job).c_str(), O_RDONLY | O_CLOEXEC));
  return [note] {
    struct stat status {};
    return fstat(note->get(), &status) != 0 || status.st_nlink == 0;
  };
}

void end_pending_check(std::uint32_t job) { unlink(pending_path(job).c_str()); }

}  // namespace fabric_check
