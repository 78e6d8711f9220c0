// What /proc tells of a job's processes on this node.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "core/model/job/watched_port.hpp"

namespace fabric_check {

struct JobProcesses {
  std::uint32_t job = 0;
  uid_t owner = 0;
  std::string proc = "/proc";

  // It looks at every open file of the owner's, so it is not for every sample. Our own helper does not count.
  [[nodiscard]] Holdings holdings() const;

  // Whether the batch script runs here, and has a handler of its own for that signal.
  [[nodiscard]] bool script_handles(int signal) const;
};

}  // namespace fabric_check
