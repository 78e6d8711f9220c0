// Which devices are hidden from a job. A library skips a port that is Down, but hangs on a port that is Active and
// dead. Hiding prevents that, whatever variables the job sets later.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/report/corrections.hpp"
#include "core/step/earlier_result.hpp"

namespace fabric_check {

// The devices whose Active ports all belong to the job's network and are all left out.
std::vector<std::string> devices_to_hide(const Settlement& node);

// By node. Only the prolog's result hides anything, since only root's is to be trusted.
using HiddenDevices = std::map<std::string, std::vector<std::string>>;
HiddenDevices hidden_by(const PlacedResult& prologs, const Options& options);

// `mount_table` has the format of /proc/self/mountinfo. An automount reaches another mount namespace only if its mount
// point is shared. Otherwise a task would get "Too many levels of symbolic links".
bool has_unshared_automounts(std::string_view mount_table);

LeftOutPorts left_out_ports(const PlacedResult& placed, const HiddenDevices& hidden);

}  // namespace fabric_check
