// Whether other nodes can take the place of those that a job was refused for. It fetches no table.
#pragma once

#include "core/policy/controller.hpp"

namespace fabric_check {

struct Replacements {
  bool suffice = false;  // Each node at fault has a like one in service, so the job can do without them.
  Hosts idle;            // Those of the like ones on which nothing runs.
  Hosts in_service;      // Those of the nodes at fault that the scheduler could give the job again.
};

// `shunned` are the nodes at fault, and any others behind their switch. With more than `most` of them, it looks for
// none.
Replacements find_replacements(Controller& controller, const JobRecord& job, const Hosts& shunned, std::size_t most);

}  // namespace fabric_check
