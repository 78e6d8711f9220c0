// What root does with a verdict, on the node that reached it.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// Checks the node alone, and returns a verdict with no policy applied. Takes a second look if the check failed, or if a
// ruling under `policy` needs a second look.
NodeCheck check_own_node(const Duty& duty, const History& history, const Policy& policy);

Verdict under_policy(Verdict verdict, const Policy& policy);

// Looks for a switch at fault, rules on the sightings, drains nodes, and takes a refused job off its nodes. In mode
// "observe", the last two are only logged. Returns the verdict with the results added. Returns by the time `by`, even
// if the controller does not answer.
Verdict enact(const Duty& duty, const Job& job, const std::vector<Round>& rounds, const Verdict& verdict, Time by);

// Lines for the log that say why nodes were not drained or not marked.
std::vector<std::string> excuse_lines(const Grouped<Ruling>& rulings, const Hosts& hosts, const Config& config);

}  // namespace fabric_check
