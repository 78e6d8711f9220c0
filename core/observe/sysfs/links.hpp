// What a port's own files do not tell of its link, or tell wrongly.
#pragma once

#include <vector>

#include "core/model/inventory.hpp"
#include "core/observe/sysfs/directory.hpp"

namespace fabric_check {

// `net` is /sys/class/net.
void correct_rates(const Directory& net, std::vector<Port>& ports);
void read_bond_members(const Directory& net, std::vector<Port>& ports);

// A card on two PCIe links shows each of its connectors as two devices.
void read_connectors(const Directory& classes, std::vector<Port>& ports);

}  // namespace fabric_check
