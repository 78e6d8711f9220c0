// Runs the checks on one round.
#pragma once

#include "core/decide/evidence/evidence.hpp"

namespace fabric_check {

void report_unread(const Summary& summary, Assessment& assessment);
// The checks that need no probe: each node by itself, and beside its peers.
Assessment assess_profiles(const Evidence& evidence);
// The sightings, with what each node's profile adds: its earlier checks, and whether it is only a guest.
Grouped<Sighting> in_context(const Grouped<Sighting>& sightings, const Grouped<NodeView>& nodes);
// Adds what the probes showed.
void assess_links(const Evidence& evidence, Assessment& assessment);

}  // namespace fabric_check
