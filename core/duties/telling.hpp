// Telling the site's `notify` program of a node's losses: once for all nodes, where many have the same.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// It first waits some seconds for the other nodes' marks, so nothing that a job waits for may call it. It also tells of
// the end of any incident that it finds to be over.
void tell_site(const Duty& duty, const std::vector<Notice>& lost_rails);

}  // namespace fabric_check
