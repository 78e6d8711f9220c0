// What a port is for. docs/machines.md has the rules.
#pragma once

#include <array>

#include "core/base/names.hpp"

namespace fabric_check {

// What a port is for, as far as its own node can tell.
enum class PortUse {
  data,      // There is no evidence against the port being a rail.
  unplaced,  // The port has no link or no subnet manager, and nothing shows its network.

  // A job uses these ports only if there is no rail.
  default_route,
  unaddressed,
  own_subnet,  // One of four or more whose subnet manager is inside the node, and that have never had an echo.

  unlisted,  // The site's `rails` name other ports of its fabric.
  // These cannot be relied on for RDMA.
  no_gid,
  shared_bond,

  // These lead to no other node.
  gpu_switch,
  management_only,
  representor,
};
constexpr auto names_of(PortUse /*tag*/) {
  return std::array{"data",   "unplaced",    "default-route", "unaddressed",     "own-subnet", "unlisted",
                    "no-gid", "shared-bond", "gpu-switch",    "management-only", "representor"};
}

constexpr bool is_unreliable(PortUse use) { return use == PortUse::no_gid || use == PortUse::shared_bond; }
constexpr bool is_internal(PortUse use) { return use >= PortUse::gpu_switch; }

// What a port is used for in one check.
enum class Role { job, other, management, internal };
constexpr auto names_of(Role /*tag*/) { return std::array{"job", "other", "management", "internal"}; }

}  // namespace fabric_check
