// What root does with a verdict, on the node that reached it.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// The node by itself, under no policy. It takes a second look where a ruling under that policy needs one.
NodeCheck check_own_node(const Duty& duty, const History& history, const Policy& policy);

Verdict under_policy(Verdict verdict, const Policy& policy);

// Looks for a switch at fault, rules on what was seen, drains, and takes a refused job off its nodes. In mode "observe"
// it only logs the last two. It gives the verdict with all that, by that time, whatever the controller does.
Verdict enact(const Duty& duty, const Job& job, const std::vector<Round>& rounds, const Verdict& verdict, Time by);

// Why nodes were neither drained nor marked as they might have been, in lines for the log.
std::vector<std::string> excuse_lines(const Grouped<Ruling>& rulings, const Hosts& hosts, const Config& config);

}  // namespace fabric_check
