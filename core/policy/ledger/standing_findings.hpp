// How root's findings are added to the ports' records, and removed from them.
#pragma once

#include "core/model/policy.hpp"
#include "core/policy/ledger/ledger.hpp"

namespace fabric_check {

// A finding that has not changed for this long no longer counts as a finding that comes and goes.
inline constexpr std::int64_t steady_after_seconds = 3600;

// `users_job` is the job of a user other than root. Only such a job is subject to the limit on locked memory.
enum class Occasion { other, users_job, test, sweep };

// Whether a check's pings may have left the node's leaf switch. Only such a check can clear an uplink.
enum class Reach { own_leaf, other_leaves };

// Adds all that this check has found, and closes the findings that it shows to be gone. The rest of the check,
// including its counters, must be in the history already.
History with_findings(History history, const NodeCheck& check, Occasion occasion, Reach reach, const Policy& policy,
                      std::int64_t now);

// Adds the findings that the counters alone show, between two checks.
History with_counter_findings(History history, const Policy& policy, std::int64_t now);

// Records why the node cannot run checks. With no `obstacle`, removes any finding about invalid settings.
History with_obstacle(History history, const std::optional<Finding>& obstacle, std::int64_t now);

// Returns null unless a check under load has shown that the port slows jobs down.
const PortFinding* slowing_finding(const PortRecord& record);

// Returns the record's finding that has the same symptom as `code`, or null.
const PortFinding* finding_like(const PortRecord& record, std::string_view code);

}  // namespace fabric_check
