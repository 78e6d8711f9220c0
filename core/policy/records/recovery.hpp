// Brings a node's history into line with what Slurm has of the node.
#pragma once

#include "core/model/history.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

// Adds what these marks show to the history. A node that has lost its history gets back only this much.
History with_marks(History history, const Marks& marks);

// Updates the history to agree with Slurm, above all on whether the node is drained.
History in_step_with(History history, const PoolNode& node, std::int64_t now);

}  // namespace fabric_check
