// A node that cannot carry a job in full, and is still in service, goes last: a raised Weight keeps jobs that have a
// choice off the node. The raised Weight is the site's Weight plus a constant, so the site's value need not be stored.
#pragma once

#include <optional>

#include "core/policy/controller.hpp"

namespace fabric_check {

enum class LastFor : std::uint32_t { its_switch = 1'600'000'000, own_fault = 1'700'000'000 };

// Returns nothing for a Weight that we have not raised.
std::optional<LastFor> why_last(std::uint32_t weight);
std::uint32_t site_weight(std::uint32_t weight);

// Returns the Weight that the node should have. The node's own fault outranks a fault of its switch. A site's Weight
// that is too high to raise is left alone.
std::uint32_t weight_if(bool goes_last, LastFor why, std::uint32_t weight);

// Does the same for the nodes of a host list. Fetches the node table.
Result<> set_last_for_switch(const std::string& nodes, bool goes_last, Controller& controller);

}  // namespace fabric_check
