// Runs the checks on one round.
#pragma once

#include "core/decide/evidence/evidence.hpp"

namespace fabric_check {

void report_unread(const Summary& summary, Assessment& assessment);
// Runs the checks that need no probe. They look at each node by itself, and compare it with its peers.
Assessment assess_profiles(const Evidence& evidence);
// Completes each sighting from its node's profile: whether the port is already marked, whether an earlier check saw the
// same fault, and whether the node is only a guest on the job's network.
Grouped<Sighting> in_context(const Grouped<Sighting>& sightings, const Grouped<NodeView>& nodes);
// Adds the findings that come from the round's pings and TCP connections.
void assess_links(const Evidence& evidence, Assessment& assessment);

}  // namespace fabric_check
