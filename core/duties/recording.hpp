// What a node keeps of a check: in its history, and in its Comment, where the login node can read it.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// Reads the node's state in Slurm, and makes the history and the Comment agree with that state and with each other. If
// `goes_last` is given, also updates the node's Weight.
History sync_with_slurm(const Duty& duty, History history, std::optional<bool> goes_last = std::nullopt);

// Enters the check in the history. Calls the controller only when there is a reason, such as changed marks or a waiting
// job. `more` changes the history under the same lock.
History record_check(const Duty& duty, const NodeCheck& check,
                     const std::function<History(History)>& more = std::identity{});

// Records why the node cannot run checks. With no `obstacle`, records that the settings are valid again.
void record_obstacle(const Duty& duty, const std::optional<Finding>& obstacle);

// Samples the counters of these ports. Returns the rises since the last sample, which are noted with `job`.
std::vector<CounterEvent> record_counters(const Duty& duty, const std::vector<Port>& ports, const std::string& job);

// Asks what is at the other end of each cable. That needs root and a link. A job's check asks only about new ports, to
// save time.
std::map<std::string, Neighbour> ask_neighbours(const Duty& duty, const NodeCheck& check, const History& history);
History with_neighbours(History history, const std::map<std::string, Neighbour>& neighbours);

}  // namespace fabric_check
