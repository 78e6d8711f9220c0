// Reads the details that `full` reports for each rail of a node. Only root can read some of them.
#pragma once

#include "core/model/hardware/port_detail.hpp"
#include "core/model/history.hpp"
#include "core/model/inventory.hpp"
#include "core/model/view.hpp"

namespace fabric_check {

// What the node knows already.
std::vector<PortDetail> known_details(const Inventory& inventory, const NodeView& node, const History& history,
                                      std::int64_t now);

// Adds what the cards, the kernel and the switches report now. A stuck driver can block this call.
std::vector<PortDetail> with_fresh_details(std::vector<PortDetail> details, const std::vector<Port>& ports);

}  // namespace fabric_check
