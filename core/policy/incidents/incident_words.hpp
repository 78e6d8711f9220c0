// An incident in words, for `status` and for `notify`.
#pragma once

#include "core/policy/incidents/incidents.hpp"

namespace fabric_check {

// "rail 3", "rails 0-2,4", "every rail" or a port. Empty if the incident names no port.
std::string places_text(const Incident& incident);

// "rail 3 is down on 256 of 256 nodes; likely cause: a switch of that rail"
std::string incident_text(const Incident& incident);

}  // namespace fabric_check
