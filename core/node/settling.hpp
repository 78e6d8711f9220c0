// From the job's choice to one node's own names and variables.
#pragma once

#include <string>
#include <vector>

#include "core/model/view.hpp"
#include "core/node/node_context.hpp"
#include "core/stacks/correct.hpp"

namespace fabric_check {

inline bool leads_to_peers(const Interface& interface) { return !interface.host_local && interface.carrier; }

Selection selection_of(const Inventory& inventory, const Choice& choice, std::vector<std::string> usable,
                       ExportWhen export_when);

// If the choice sets an address or a kind of queue, applies it to every port of the chosen fabric.
Inventory under_choice(Inventory inventory, const Choice& choice);

// `node` must have the same ports as `inventory`. `usable` has the labels of the ports that the job uses.
Corrections corrections_for(const NodeContext& context, const Inventory& inventory, const NodeView& node,
                            const Choice& choice, const std::vector<std::string>& usable);

}  // namespace fabric_check
