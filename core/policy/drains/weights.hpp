// A node that cannot carry a job in full, and is still in service, goes last: its Weight keeps jobs that have a choice
// off it. The raised weight has the site's own in it, so nothing else need be kept.
#pragma once

#include <optional>

#include "core/policy/controller.hpp"

namespace fabric_check {

enum class LastFor : std::uint32_t { its_switch = 1'600'000'000, own_fault = 1'700'000'000 };

// Nothing for a weight of the site's.
std::optional<LastFor> why_last(std::uint32_t weight);
std::uint32_t site_weight(std::uint32_t weight);

// The node's own fault outranks its switch. A weight of the site's that is too high to raise is left alone.
std::uint32_t weight_if(bool goes_last, LastFor why, std::uint32_t weight);

// It calls the controller only for a change.
Result<> set_last(const PoolNode& node, bool goes_last, LastFor why, Controller& controller);
// For the nodes of a host list. It fetches the node table.
Result<> set_last_for_switch(const std::string& nodes, bool goes_last, Controller& controller);

}  // namespace fabric_check
