// A node's profile, from what it has, what the site says of it and what it remembers.
#pragma once

#include <functional>
#include <optional>

#include "core/model/history.hpp"
#include "core/model/profile.hpp"

namespace fabric_check {

// Keeps at most max_ports ports, those with a link before those without.
void limit_ports(Inventory& inventory);

// Why the node could not be read, which leaves it without a profile. Ports that the site ignores do not count.
std::optional<std::string> unread_cause(const Inventory& inventory, const Config& config);

// The profile has the inventory's ports, in the same order.
Profile make_profile(const Inventory& inventory, const Config& config, const History& remembered, std::int64_t now,
                     const std::optional<Boot>& boot = {});

// If the job was given none of the node's fabric ports, the node is judged as if it had none.
void leave_out_ungranted_fabric(Profile& profile);

// Gives each port the address and the kind of queue with which it last had echoes.
void recall_ways(Inventory& inventory, const History& history);

// Sets the subnet manager's GUID on each InfiniBand port. The GUID comes from `ask`, or from the history if `ask` is
// empty or gets no answer. Unless `afresh` is set, a port is not asked again while its prefix and SM LID are unchanged.
void recall_managers(Inventory& inventory, const History& history, const std::function<std::string(const Port&)>& ask,
                     bool afresh);

}  // namespace fabric_check
