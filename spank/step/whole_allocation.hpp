// A step of one node may be one of several that talk to each other. Without a prolog, the first such step has all of
// the job's nodes checked, and each node keeps the result for later ones.
#pragma once

#include "core/base/system/clock.hpp"
#include "core/base/system/fd.hpp"
#include "core/step/step_orders.hpp"

namespace fabric_check {

// For the step that checks all nodes. While it is held, the job's other steps wait for that check.
Result<Fd> announce_allocation_check(std::uint32_t job);
void keep_allocation_result(const StoredResult& result);

// Nothing if the job has no other node or no option, or the check gave no result.
std::optional<PlacedResult> result_of_allocation(const StepFacts& step, const std::string& node, Time deadline);

}  // namespace fabric_check
