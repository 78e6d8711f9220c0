// A check with no traffic between nodes: of this machine alone, or of captured or pasted ones.
#pragma once

#include <list>

#include "core/node/local_machine.hpp"

namespace fabric_check {

// `machines` are the job's hosts, in order. The verdict's sightings have been made only once.
Verdict check_offline(const Job& job, std::list<LocalMachine>& machines);

}  // namespace fabric_check
