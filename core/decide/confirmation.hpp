// Works out which faults were seen twice. No node is marked or drained for a fault that was seen only once.
#pragma once

#include "core/base/grouped.hpp"
#include "core/model/sighting.hpp"

namespace fabric_check {

// Returns the sightings of `now`, with `twice` set where `before` has the same fault, port and excuse.
Grouped<Sighting> confirmed(const Grouped<Sighting>& now, const Grouped<Sighting>& before);

}  // namespace fabric_check
