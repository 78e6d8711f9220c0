// How root's findings enter the ports' records, and leave them.
#pragma once

#include "core/model/policy.hpp"
#include "core/policy/ledger/ledger.hpp"

namespace fabric_check {

// A finding that has neither come nor gone for this long no longer counts as one that comes and goes.
inline constexpr std::int64_t steady_after_seconds = 3600;

// Only the job of a user other than root meets the limit of locked memory.
enum class Occasion { other, users_job, test, sweep };

// With all that this check has found, and without what it has shown gone. The history must have the rest of the
// check, and its counters, already.
History with_findings(History history, const NodeCheck& check, Occasion occasion, const Policy& policy,
                      std::int64_t now);

// With what the counters alone show, between two checks.
History with_counter_findings(History history, const Policy& policy, std::int64_t now);

// With why the node cannot check. With no finding, without any about its settings.
History with_obstacle(History history, const std::optional<Finding>& obstacle, std::int64_t now);

// Null unless load has shown that the port slows jobs down.
const PortFinding* slowing_finding(const PortRecord& record);

// Null if the record has none with the symptom of that code.
const PortFinding* finding_like(const PortRecord& record, std::string_view code);

}  // namespace fabric_check
