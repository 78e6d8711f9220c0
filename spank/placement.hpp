// Which port is nearest to one task.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/base/cpu_set.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {

struct Placement {
  std::vector<std::pair<std::string, std::string>> variables;
  // No port is near, although the node's tasks would all fit on CPUs that have one.
  bool needlessly_far = false;
};

// Reads the `near` directives. Tasks take turns among equally near ports.
Placement place_task(const std::vector<Directive>& directives, const std::vector<int>& task_cpus, std::size_t task,
                     std::size_t tasks_on_node);

}  // namespace fabric_check
