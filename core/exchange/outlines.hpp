// Keeps messages from growing with the job when each node is cabled differently, and so has its own settlement. Only
// some settlements are sent in full. The leader gets an outline of the others, and each node puts its own full
// settlement back into the verdict.
#pragma once

#include "core/model/verdict.hpp"

namespace fabric_check {

// The settlements of the lowest ranks stay complete, because the first node runs the batch script, and the script
// cannot compute its own settlement.
Grouped<Settlement> with_outlines(Grouped<Settlement> nodes);

Verdict with_own_settlement(Verdict verdict, int rank, Settlement own);

bool has_outlines(const Grouped<Settlement>& nodes);

}  // namespace fabric_check
