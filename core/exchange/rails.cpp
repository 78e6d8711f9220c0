#include "core/exchange/rails.hpp"

#include <algorithm>

namespace fabric_check {

std::vector<int> keep_ports(const Rails& rails, Fabric fabric, const std::optional<std::vector<int>>& kept_by_parent) {
  const std::vector<PortView>& ports = rails.node.ports;
  PortMask parents = kept_by_parent ? 0 : ~PortMask{0};
  for (const int parent_port : kept_by_parent.value_or(std::vector<int>{})) parents |= port_bit(parent_port);

  std::vector<int> left;
  for (int index = 0; index < std::ssize(ports); ++index) {
    const bool viable = (rails.viable & port_bit(index)) != 0 && ports[index].ready_for(fabric);
    if (viable && (rails.parent_ports[index] & parents) != 0) left.push_back(index);
  }
  std::ranges::stable_sort(left, {}, [&](int index) { return ports[index].position; });
  // If every port reaches all of the parent's kept ports, any order pairs ports that reach each other.
  if (std::ranges::all_of(left, [&](int index) { return (parents & ~rails.parent_ports[index]) == 0; })) return left;
  // If a port reaches several of the parent's ports, pair it by position. The order of the echoes must not matter.
  std::vector<int> kept;
  for (const int parent_port : kept_by_parent.value_or(std::vector<int>{})) {
    const auto fits = [&](int index) {
      const PortMask level = rails.level_ports[index] & rails.parent_ports[index] & parents;
      return ((level != 0 ? level : rails.parent_ports[index]) & port_bit(parent_port)) != 0;
    };
    auto found = std::find_if(left.begin(), left.end(), [&](int index) {
      return rails.level_ports[index] == port_bit(parent_port) && fits(index);
    });
    if (found == left.end()) found = std::find_if(left.begin(), left.end(), fits);
    if (found == left.end()) continue;
    kept.push_back(*found);
    left.erase(found);
  }
  kept.insert(kept.end(), left.begin(), left.end());
  return kept;
}

}  // namespace fabric_check
