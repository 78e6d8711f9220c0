// What else a retest may try where the usual choice fails: another GID, partition, kind of queue or network.
#pragma once

#include <vector>

#include "core/decide/assess.hpp"
#include "core/decide/networks/job_network.hpp"

namespace fabric_check {

// The part of a choice that the nodes need in order to open the same ports.
Choice network_part(const Choice& choice);

// If the only trouble is a firewall that some node remembers, returns the network that was open then (empty if none
// was). Otherwise returns null. Such a firewall only causes a warning, so it needs no retest.
const std::string* familiar_firewall(const Round& round, const Assessment& assessment);

// In the order in which to try them.
std::vector<Choice> alternatives(const RoundView& view, const Choice& usual, const Assessment& assessment);

}  // namespace fabric_check
