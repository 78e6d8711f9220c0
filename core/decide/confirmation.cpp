#include "core/decide/confirmation.hpp"

namespace fabric_check {
namespace {

bool is_same_fault(const Sighting& a, const Sighting& b) {
  return a.finding.code == b.finding.code && a.finding.port == b.finding.port && a.loss == b.loss &&
         a.excuse == b.excuse && a.active_ports == b.active_ports;
}

}  // namespace

Grouped<Sighting> confirmed(const Grouped<Sighting>& now, const Grouped<Sighting>& before) {
  Grouped<Sighting> all;
  for (const Group<Sighting>& seen : now) {
    const RankSet earlier = ranks_where(before, [&](const Sighting& old) { return is_same_fault(old, seen.value); });
    for (const bool twice : {true, false}) {
      Sighting sighting = seen.value;
      sighting.twice = twice;
      add_to(all, sighting, twice ? seen.ranks.within(earlier) : seen.ranks.without(earlier));
    }
  }
  return all;
}

}  // namespace fabric_check
