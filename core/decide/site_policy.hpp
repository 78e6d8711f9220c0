// Applies the site's settings for findings: `on_degraded` and `[findings]`.
#pragma once

#include <vector>

#include "core/checks/check.hpp"
#include "core/model/policy.hpp"

namespace fabric_check {

bool is_lost_rail(const Finding& finding);

// Changes the findings' severities, and drops the findings that are turned off. A second call changes nothing more.
void apply_policy(const Policy& policy, Verdict& verdict);

// These merge the policies of a node that is in several partitions. The mildest policy drains the node only if every
// partition would. The strictest policy passes the node only if every partition would.
Policy mildest(const std::vector<Policy>& policies);
Policy strictest(const std::vector<Policy>& policies);

}  // namespace fabric_check
