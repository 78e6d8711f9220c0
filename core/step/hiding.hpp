// Which devices a job is not shown. A library passes over a port that is Down, and hangs on one that is Active and
// dead, whatever variable the job sets later.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/report/corrections.hpp"
#include "core/step/earlier_result.hpp"

namespace fabric_check {

// Those whose Active ports are all of the job's network, and all left out.
std::vector<std::string> devices_to_hide(const Settlement& node);

// By node. Only the prolog's result hides anything, since only root's is to be trusted.
using HiddenDevices = std::map<std::string, std::vector<std::string>>;
HiddenDevices hidden_by(const PlacedResult& prologs, const Options& options);

// `mount_table` is as in /proc/self/mountinfo. What the automounter mounts reaches another namespace only where its
// place is shared. Elsewhere a task would get "Too many levels of symbolic links".
bool has_unshared_automounts(std::string_view mount_table);

LeftOutPorts left_out_ports(const PlacedResult& placed, const HiddenDevices& hidden);

}  // namespace fabric_check
