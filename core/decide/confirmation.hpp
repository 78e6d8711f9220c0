// "Seen twice": what every mark and every drain rests on.
#pragma once

#include "core/base/grouped.hpp"
#include "core/model/sighting.hpp"

namespace fabric_check {

// The sightings of `now`. They are `twice` where `before` saw the same fault of the same port, with the same excuse.
Grouped<Sighting> confirmed(const Grouped<Sighting>& now, const Grouped<Sighting>& before);

}  // namespace fabric_check
