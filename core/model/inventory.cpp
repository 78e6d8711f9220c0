#include "core/model/inventory.hpp"

#include <algorithm>
#include <array>

#include "core/base/network.hpp"

namespace fabric_check {

const Gid* best_gid(const Port& port) {
  const auto best =
      std::max_element(port.gids.begin(), port.gids.end(), [](const Gid& a, const Gid& b) { return a.kind < b.kind; });
  return best == port.gids.end() ? nullptr : &*best;
}

bool has_routable_gid(const Port& port) {
  return std::ranges::any_of(port.gids, [](const Gid& gid) { return gid.kind >= GidKind::roce_v2_ipv6; });
}

const Gid* gid_for(const Port& port, std::optional<GidKind> chosen) {
  const auto found =
      std::find_if(port.gids.begin(), port.gids.end(), [&](const Gid& gid) { return gid.kind == chosen; });
  return found == port.gids.end() ? best_gid(port) : &*found;
}

const PartitionKey* partition_for(const Port& port, std::optional<std::uint16_t> chosen) {
  const auto merit = [&](const PartitionKey& key) {
    return std::pair{chosen && partition_of(key.value) == partition_of(*chosen), (key.value & full_member) != 0};
  };
  const auto best = std::max_element(port.pkeys.begin(), port.pkeys.end(),
                                     [&](const PartitionKey& a, const PartitionKey& b) { return merit(a) < merit(b); });
  return best == port.pkeys.end() ? nullptr : &*best;
}

std::string subnet_of(const Inventory& inventory, const Port& port) {
  const Gid* gid = best_gid(port);
  if (traits_of(port.fabric).has_subnet_manager()) {
    constexpr std::size_t prefix_length = 19;
    const std::string prefix = gid == nullptr ? "" : gid->value.substr(0, prefix_length);
    return prefix + "/" + std::to_string(port.sm_lid.value_or(0)) + (port.manager_guid.empty() ? "" : "/") +
           port.manager_guid;
  }
  const std::string& netdev = gid == nullptr || gid->netdev.empty() ? port.netdev : gid->netdev;
  for (const Interface& interface : inventory.interfaces) {
    if (interface.name == netdev && !interface.addresses.empty()) return network_of(interface.addresses.front());
  }
  return "";
}

bool may_be_one_subnet(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  return b.starts_with(a) && (a.size() == b.size() || b[a.size()] == '/');
}

const Interface* interface_of(const Inventory& inventory, const Port& port) {
  for (const Interface& interface : inventory.interfaces) {
    if (interface.name == port.netdev) return &interface;
  }
  return nullptr;
}

std::string provider_of(const Port& port) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 13> by_driver{{
      {"mlx4_core", "mlx4"},
      {"mlx5_core", "mlx5"},
      {"hfi1", "hfi1verbs"},
      {"ib_qib", "ipathverbs"},
      {"ib_mthca", "mthca"},
      {"bnxt_en", "bnxt_re"},
      {"ice", "irdma"},
      {"i40e", "irdma"},
      {"idpf", "irdma"},
      {"iavf", "irdma"},
      {"qede", "qedr"},
      {"hns3", "hns"},
      {"rdma_rxe", "rxe"},
  }};
  for (const auto& [driver, provider] : by_driver) {
    if (port.driver.starts_with(driver)) return std::string{provider};
  }
  if (!port.driver.empty()) return port.driver;
  const std::string stem = port.device.substr(0, port.device.find_last_not_of("0123456789") + 1);
  return stem.ends_with('_') ? stem.substr(0, stem.size() - 1) : stem;
}

}  // namespace fabric_check
