#include "core/decide/networks/common_addressing.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/checks/facts.hpp"

namespace fabric_check {
namespace {

// One port of a group of identical nodes.
struct RailPort {
  const PortView* port = nullptr;
  int nodes = 0;
};
using RailPorts = std::vector<RailPort>;

std::map<int, RailPorts> ports_by_rail(const Grouped<NodeView>& nodes, Fabric fabric) {
  std::map<int, RailPorts> rails;
  JobNodes{nodes, fabric}.for_each_ready_port([&](const PortView& port, const RankSet& ranks) {
    rails[port.position].push_back({&port, ranks.size()});
  });
  return rails;
}

bool on_whole_rail(const RailPorts& rail, const auto& holds) {
  return std::all_of(rail.begin(), rail.end(), [&](const RailPort& one) { return holds(*one.port); });
}

// Whether all ports of the rail can talk in the partition. Two limited members cannot talk to each other.
bool joins_rail(const RailPorts& rail, std::uint16_t partition) {
  int limited = 0;
  for (const auto& [port, nodes] : rail) {
    if (contains(port->pkeys, partition | full_member)) continue;
    if (!contains(port->pkeys, partition)) return false;
    limited += nodes;
  }
  return limited < 2;
}

}  // namespace

std::optional<GidKind> agreed_gid_kind(const Grouped<NodeView>& nodes, Fabric fabric) {
  if (!traits_of(fabric).has_gid_kinds) return std::nullopt;
  std::set<std::optional<GidKind>> best;
  JobNodes{nodes, fabric}.for_each_ready_port([&](const PortView& port, const RankSet& /*ranks*/) {
    best.insert(port.gid_kinds.empty() ? std::nullopt : std::optional{port.gid_kinds.back()});
  });
  return best.size() == 1 ? *best.begin() : std::nullopt;
}

std::optional<GidKind> other_common_gid_kind(const Grouped<NodeView>& nodes, Fabric fabric) {
  if (!traits_of(fabric).has_gid_kinds) return std::nullopt;
  std::optional<std::vector<GidKind>> common;
  for (const auto& entry : ports_by_rail(nodes, fabric)) {
    const RailPorts& rail = entry.second;
    const std::vector<GidKind>& first = rail.front().port->gid_kinds;
    const auto agrees = [&](const PortView& port) {
      return !port.gid_kinds.empty() && port.gid_kinds.back() == first.back();
    };
    if (first.empty() || on_whole_rail(rail, agrees)) continue;
    if (!common) common = first;
    std::erase_if(*common, [&](GidKind kind) {
      return !on_whole_rail(rail, [&](const PortView& port) { return contains(port.gid_kinds, kind); });
    });
  }
  return common && !common->empty() ? std::optional{common->back()} : std::nullopt;
}

std::vector<int> other_addresses(const Grouped<NodeView>& nodes, Fabric fabric) {
  // Each address costs one more round.
  constexpr int most_addresses = 3;
  std::set<int> others;
  JobNodes{nodes, fabric}.for_each_ready_port([&](const PortView& port, const RankSet& /*ranks*/) {
    for (int address = 0; address < std::min(port.addresses, most_addresses); ++address) {
      if (address != port.address) others.insert(address);
    }
  });
  return {others.begin(), others.end()};
}

std::optional<std::uint16_t> other_common_pkey(const Grouped<NodeView>& nodes, Fabric fabric) {
  for (const auto& [position, rail] : ports_by_rail(nodes, fabric)) {
    for (const std::uint16_t key : rail.front().port->pkeys) {
      const auto takes_it = [&](const PortView& port) { return partition_of(port.own_pkey()) == partition_of(key); };
      if (joins_rail(rail, partition_of(key)) && !on_whole_rail(rail, takes_it)) return key | full_member;
    }
  }
  return std::nullopt;
}

}  // namespace fabric_check
