// Groups one machine's ports into networks.
#pragma once

#include <vector>

#include "core/model/history.hpp"
#include "core/model/profile.hpp"

namespace fabric_check {

// `ports` are the inventory's, in order, and `past` has the record of each that has passed, or null. It sets their use,
// network and full rate.
void group_into_networks(const Inventory& inventory, const std::vector<const PortRecord*>& past,
                         std::vector<PortFacts>& ports);

// The same for a port that shows nothing now: it stays with those that it has passed with.
void place_by_past(const PortRecord& own, const std::vector<const PortRecord*>& past,
                   const std::vector<PortFacts>& ports, PortFacts& port);

}  // namespace fabric_check
