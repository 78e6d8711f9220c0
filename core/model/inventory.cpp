#include "core/model/inventory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/base/network.hpp"
#include "core/base/text.hpp"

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
  const Gid* best = best_gid(port);
  if (best == nullptr) return nullptr;
  std::vector<const Gid*> addresses = addresses_of(port, chosen.value_or(best->kind));
  if (addresses.empty()) addresses = addresses_of(port, best->kind);
  return addresses.at(port.address >= 0 && port.address < std::ssize(addresses) ? port.address : 0);
}

const Gid* gid_at(const Port& port, int index) {
  const auto found = std::find_if(port.gids.begin(), port.gids.end(), [&](const Gid& g) { return g.index == index; });
  return found == port.gids.end() ? nullptr : &*found;
}

std::vector<const Gid*> addresses_of(const Port& port, GidKind kind) {
  std::vector<const Gid*> addresses;
  for (const Gid& gid : port.gids) {
    if (gid.kind == kind) addresses.push_back(&gid);
  }
  return addresses;
}

bool is_in_range(const Gid& gid, const std::string& range) {
  constexpr int mapped_prefix_bits = 96;
  const bool is_ipv4 = gid.kind == GidKind::roce_v2_ipv4;
  if (gid.value.empty() || network_of(range).empty() || contains(range, ':') == is_ipv4) return true;
  const int bits = parse_integer<int>(range.substr(range.find('/') + 1)).value_or(0);
  return in_network(gid.value,
                    is_ipv4 ? fmt::format("::ffff:{}/{}", host_of(range), mapped_prefix_bits + bits) : range);
}

const Gid* gid_on(const Path& path, const Port& port) {
  if (path.gid_index) return gid_at(port, *path.gid_index);
  if (path.address_range.empty()) return nullptr;
  const GidKind kind = contains(path.address_range, ':') ? GidKind::roce_v2_ipv6 : GidKind::roce_v2_ipv4;
  for (const Gid* gid : addresses_of(port, kind)) {
    if (is_in_range(*gid, path.address_range)) return gid;
  }
  return nullptr;
}

const Gid* forwarding_gid(const Port& port) {
  const Gid* second = port.fabric == Fabric::ib ? gid_at(port, 1) : nullptr;
  const std::vector<std::string_view> groups = split(second == nullptr ? std::string_view{} : second->value, ':');
  return groups.size() > 2 && groups[2] != "0000" ? second : nullptr;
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
  const Gid* gid = gid_for(port, std::nullopt);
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
