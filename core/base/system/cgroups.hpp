// The cgroups of processes, in version 1 and version 2.
#pragma once

#include <sys/types.h>

namespace fabric_check {

// Version 2 has one cgroup for all controllers, so it counts as both.
enum class Controllers { all, devices };

// Moves this process into those cgroups of the other one that it can write to.
void join_cgroups_of(pid_t other, Controllers controllers);

// Whether this is the only process of its cgroup. Always false in version 1.
bool is_alone_in_cgroup();

}  // namespace fabric_check
