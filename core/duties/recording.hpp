// What a node keeps of a check: in its history, and in its Comment, where the login node can read it.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// Reads the node's state in Slurm, and brings the history and the Comment into line with it and with each other.
// With `goes_last`, its Weight too.
History sync_with_slurm(const Duty& duty, History history, std::optional<bool> goes_last = std::nullopt);

// It calls the controller only if the node's marks have changed. `more` changes the history under the same lock.
History record_check(const Duty& duty, const NodeCheck& check,
                     const std::function<History(History)>& more = std::identity{});

// Why the node checks nothing; or with none, that its settings are good again.
void record_obstacle(const Duty& duty, const std::optional<Finding>& obstacle);

// Samples the counters of these ports. It gives those that rose since the last sample, which are put down to `job`.
std::vector<CounterEvent> record_counters(const Duty& duty, const std::vector<Port>& ports, const std::string& job);

// Root can ask what is at the other end of each cable, but only while there is a link. A job waits only for new ports.
std::map<std::string, Neighbour> ask_neighbours(const Duty& duty, const NodeCheck& check, const History& history);
History with_neighbours(History history, const std::map<std::string, Neighbour>& neighbours);

}  // namespace fabric_check
