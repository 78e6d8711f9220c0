// The GIDs and partitions that all of a job's ports have.
#pragma once

#include <cstdint>
#include <optional>

#include "core/base/grouped.hpp"
#include "core/model/view.hpp"

namespace fabric_check {

// The kind of GID that is the best of every ready port, if there is one.
std::optional<GidKind> agreed_gid_kind(const Grouped<NodeView>& nodes, Fabric fabric);

// If the ports of some rail differ in their best kind of GID, returns the best kind that all ports of such rails have.
std::optional<GidKind> other_common_gid_kind(const Grouped<NodeView>& nodes, Fabric fabric);

// The values of Port::address that are left to try, for ports that have several GIDs of their best kind.
std::vector<int> other_addresses(const Grouped<NodeView>& nodes, Fabric fabric);

// A partition in which all ready ports of a rail could talk, other than the one that each would take by itself.
std::optional<std::uint16_t> other_common_pkey(const Grouped<NodeView>& nodes, Fabric fabric);

}  // namespace fabric_check
