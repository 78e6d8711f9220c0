// How the health check brings its node back.
#pragma once

#include "core/duties/duty.hpp"
#include "core/policy/testing/partners.hpp"

namespace fabric_check {

// The history must have a drain, and must already count the latest health check.
void resume_if_due(const Duty& duty, const History& history);

// Fetches the node table.
Result<ClusterView> view_cluster(Controller& controller);

}  // namespace fabric_check
