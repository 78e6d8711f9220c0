// Where each node is cabled in its own way, each has its own settlement. So that no message grows with the job, only
// some travel whole. Of the others the leader gets an outline, and each node puts its own back into the verdict.
#pragma once

#include "core/model/verdict.hpp"

namespace fabric_check {

// Those of the lowest ranks stay whole. The first node runs the batch script, which cannot settle for itself.
Grouped<Settlement> with_outlines(Grouped<Settlement> nodes);

Verdict with_own_settlement(Verdict verdict, int rank, Settlement own);

bool has_outlines(const Grouped<Settlement>& nodes);

}  // namespace fabric_check
