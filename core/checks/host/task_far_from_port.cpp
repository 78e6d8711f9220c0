// A task is bound far from every usable port, though all tasks would fit near a port.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/host/host.hpp"

namespace fabric_check {

Finding far_task(const std::vector<std::string>& usable_ports, const std::string& near_cpus) {
  return checks::task_far_from_port.finding(
      {.message = fmt::format("a task is bound to CPUs far from every usable port ({}); try --cpu-bind with CPUs {}",
                              join(usable_ports, ", "), near_cpus)});
}

constinit const Check checks::task_far_from_port{.code = "task-far-from-port", .raises = Raises::nothing};

}  // namespace fabric_check
