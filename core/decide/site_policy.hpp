// The site's word on findings: `on_degraded` and `[findings]`.
#pragma once

#include <vector>

#include "core/checks/check.hpp"
#include "core/model/policy.hpp"

namespace fabric_check {

bool is_lost_rail(const Finding& finding);

// Changes the severities of the findings. Applying it twice changes nothing.
void apply_policy(const Policy& policy, Verdict& verdict);

// For a node in several partitions. The mildest drains it only where all would, and the strictest passes it only
// where all would.
Policy mildest(const std::vector<Policy>& policies);
Policy strictest(const std::vector<Policy>& policies);

}  // namespace fabric_check
