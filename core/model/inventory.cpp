#include "core/model/inventory.hpp"

#include <algorithm>

namespace fabric_check {

const Gid* best_gid(const Port& port) {
  const auto best =
      std::max_element(port.gids.begin(), port.gids.end(), [](const Gid& a, const Gid& b) { return a.kind < b.kind; });
  return best == port.gids.end() ? nullptr : &*best;
}

const Interface* interface_of(const Inventory& inventory, const Port& port) {
  for (const Interface& interface : inventory.interfaces) {
    if (interface.name == port.netdev) return &interface;
  }
  return nullptr;
}

}  // namespace fabric_check
