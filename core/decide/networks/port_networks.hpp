// Groups one machine's ports into networks.
#pragma once

#include <vector>

#include "core/model/history.hpp"
#include "core/model/profile.hpp"

namespace fabric_check {

// Sets each port's use, network and full rate. `ports` are the inventory's ports, in order. `past` has the record of
// each port that has passed, and null for the others.
void group_into_networks(const Inventory& inventory, const std::vector<const PortRecord*>& past,
                         std::vector<PortFacts>& ports);

// Sets the use and network of a port that shows no network now. The port stays with the ports that it passed with.
void place_by_past(const PortRecord& own, const std::vector<const PortRecord*>& past,
                   const std::vector<PortFacts>& ports, PortFacts& port);

}  // namespace fabric_check
