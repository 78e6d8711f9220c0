// A node's profile, from what it has, what the site says of it and what it remembers.
#pragma once

#include <functional>
#include <optional>

#include "core/model/history.hpp"
#include "core/model/profile.hpp"

namespace fabric_check {

// Keeps at most max_ports ports, those with a link before those without.
void limit_ports(Inventory& inventory);

// What could not be read, unless it is only of ports that the site ignores. The node then has no profile.
std::optional<std::string> unread_cause(const Inventory& inventory, const Config& config);

// Its ports are the inventory's, in the same order.
Profile make_profile(const Inventory& inventory, const Config& config, const History& remembered, std::int64_t now,
                     const std::optional<Boot>& boot = {});

// If the job was given none of the node's fabric ports, it is judged as on a node that has none.
void leave_out_ungranted_fabric(Profile& profile);

// Gives each port the address and the kind of queue with which it last had echoes.
void recall_ways(Inventory& inventory, const History& history);

// Gives each InfiniBand port its subnet manager's GUID: the one that `ask` gets, if there is an `ask`, else the
// remembered one. Unless `afresh`, it does not ask again while the port's prefix and SM LID stay the same.
void recall_managers(Inventory& inventory, const History& history, const std::function<std::string(const Port&)>& ask,
                     bool afresh);

}  // namespace fabric_check
