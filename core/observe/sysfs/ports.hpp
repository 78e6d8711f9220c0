// Fabric ports, from /sys/class/infiniband and /sys/class/cxi.
#pragma once

#include <vector>

#include "core/model/inventory.hpp"
#include "core/observe/sysfs/directory.hpp"

namespace fabric_check {

// Each slot of a partition table costs a command to the card's firmware. A job that names no partition takes the first
// of which its port is a full member, so most checks read no further.
enum class Partitions { up_to_own, all };

// Adds the ports, and what could not be read of them. Where a port has several network interfaces, one of the
// inventory's is preferred.
Result<> read_ports(const Directory& sys, Partitions partitions, Inventory& inventory);

}  // namespace fabric_check
