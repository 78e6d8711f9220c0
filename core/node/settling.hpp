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

// Its ports have the address and the kind of queue that the choice gives all of them, if it does.
Inventory under_choice(Inventory inventory, const Choice& choice);

// `node` has the inventory's ports, and `usable` the labels of the job's.
Corrections corrections_for(const NodeContext& context, const Inventory& inventory, const NodeView& node,
                            const Choice& choice, const std::vector<std::string>& usable);

}  // namespace fabric_check
