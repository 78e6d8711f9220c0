// A wrong rule, linked in the place of core/decide/confirmation.cpp to show that the simulator would notice: whatever
// the round before saw, of any port of any node, counts as the first sighting.
#include "core/decide/confirmation.hpp"

namespace fabric_check {

Grouped<Sighting> confirmed(const Grouped<Sighting>& now, const Grouped<Sighting>& before) {
  Grouped<Sighting> all = now;
  for (auto& [seen, ranks] : all) seen.twice = !before.empty();
  return all;
}

}  // namespace fabric_check
