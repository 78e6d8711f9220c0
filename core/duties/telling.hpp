// Tells the site's `notify` program of a node's losses. If many nodes have the same loss, one notice covers them all.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// Waits some seconds for the other nodes' marks, so do not call this while a job is waiting. Also reports the end of
// any incident that is over.
void tell_site(const Duty& duty, const std::vector<Notice>& lost_rails);

}  // namespace fabric_check
