// A task that is in its container before our hook runs sees neither the helper nor the job's result. One from which a
// device is hidden does not see the node as it is. So it first leaves a child behind on the host, which does the
// plugin's work for it as the job's user.
#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "core/base/system/fd.hpp"
#include "core/base/system/file_identity.hpp"
#include "core/step/step_protocol.hpp"
#include "spank/plugin/neighbours.hpp"

namespace fabric_check {

struct TaskUser {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
};

// Gives up root for good.
bool become(const TaskUser& user);

class Outpost {
 public:
  // In the task's process, while that is still root. Nothing if there can be no child.
  static std::optional<Outpost> leave_behind(const TaskUser& user);

  Outpost(Outpost&& other) noexcept
      : pid_(std::exchange(other.pid_, -1)),
        socket_(std::move(other.socket_)),
        root_(other.root_),
        steps_(other.steps_),
        devices_(other.devices_) {}
  Outpost& operator=(Outpost&&) = delete;
  // The job's program must not find a child that it did not start.
  ~Outpost();

  // Whether the task has another root now, or no longer sees the host's files.
  [[nodiscard]] bool has_left_host() const;
  [[nodiscard]] bool is_needed() const;
  // Nothing if the child gave no answer.
  std::optional<std::vector<Directive>> ask(const StepRequest& request, char** job_environment);

 private:
  Outpost(pid_t pid, Fd socket);

  pid_t pid_;
  Fd socket_;
  FileIdentity root_;
  FileIdentity steps_;
  FileIdentity devices_;
};

}  // namespace fabric_check
