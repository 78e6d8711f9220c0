// Fabric ports, from /sys/class/infiniband and /sys/class/cxi.
#pragma once

#include <vector>

#include "core/model/inventory.hpp"
#include "core/observe/directory.hpp"

namespace fabric_check {

// Where a port has several network interfaces, one of `interfaces` is preferred.
Result<std::vector<Port>> read_ports(const Directory& sys, const std::vector<Interface>& interfaces);

}  // namespace fabric_check
