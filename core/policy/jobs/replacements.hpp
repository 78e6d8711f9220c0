// Finds out whether other nodes can replace the nodes that a job was refused for. Fetches no table of nodes or jobs.
#pragma once

#include "core/policy/controller.hpp"

namespace fabric_check {

struct Replacements {
  bool suffice = false;  // Each node at fault can be replaced by an identical node that is in service.
  Hosts idle;            // The replacements on which no job runs.
  Hosts in_service;      // The nodes at fault that the scheduler could give to the job again.
};

// `shunned` are the nodes at fault, and any other nodes behind their switch. If the job has more than `most` of these
// nodes, no replacements are looked for.
Replacements find_replacements(Controller& controller, const JobRecord& job, const Hosts& shunned, std::size_t most);

}  // namespace fabric_check
