#include "core/decide/networks/port_use.hpp"

#include <algorithm>
#include <array>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

// The ConnectX-7 that manages the NVSwitches of an HGX B200, and of a B300.
constexpr std::array gpu_switch_boards{"MT_0000001121", "NVD0000000079"};
constexpr int gpu_switch_mtu = 512;
constexpr int gpu_switch_functions = 4;
// No adapter for a cluster's fabric has more than two PCI functions.
constexpr int many_functions = 3;
constexpr int last_unicast_lid = 0xbfff;

int count_ports(const Inventory& inventory, const auto& holds) {
  return static_cast<int>(std::count_if(inventory.ports.begin(), inventory.ports.end(), holds));
}

bool on_one_card(const Port& a, const Port& b) {
  const auto card_of = [](const Port& port) { return port.pci_address.substr(0, port.pci_address.rfind('.')); };
  return !a.pci_address.empty() && !a.virtual_function && !b.virtual_function && card_of(a) == card_of(b);
}

bool is_like(const Port& a, const Port& b) {
  return a.fabric == b.fabric && a.model == b.model && a.sm_lid == b.sm_lid;
}

bool has_manager_inside(const Inventory& inventory, const Port& port) {
  return port.sm_lid > 0 && count_ports(inventory, [&](const Port& other) {
                              return is_like(port, other) && other.active() && other.lid == port.sm_lid;
                            }) > 0;
}

// One sign is not enough, because each sign also occurs on a healthy fabric. For example, a node may run the subnet
// manager.
int signs_of_gpu_switch(const Inventory& inventory, const Port& port) {
  if (port.fabric != Fabric::ib) return 0;
  const auto is_sibling = [&](const Port& other) {
    return on_one_card(port, other) && other.number == 1 && !other.device_file.empty();
  };
  const std::array signs{has_manager_inside(inventory, port), port.mtu > 0 && port.mtu <= gpu_switch_mtu,
                         count_ports(inventory, is_sibling) >= many_functions};
  return static_cast<int>(std::count(signs.begin(), signs.end(), true));
}

bool manages_gpu_switches(const Inventory& inventory, const Port& port) {
  const auto shows_it = [&](const Port& other) {
    return (&other == &port || on_one_card(port, other)) && signs_of_gpu_switch(inventory, other) >= 2;
  };
  return contains(gpu_switch_boards, port.model) || count_ports(inventory, shows_it) > 0;
}

bool shares_function(const Port& port, const Port& other) {
  return !port.pci_address.empty() && other.pci_address == port.pci_address && other.device != port.device;
}

// The kernel gives no device file to a device that only takes a subnet manager's packets.
bool only_takes_management(const Inventory& inventory, const Port& port) {
  if (port.fabric != Fabric::ib || !port.device_file.empty()) return false;
  const auto is_parent = [&](const Port& other) { return shares_function(port, other) && !other.device_file.empty(); };
  return port.device.starts_with("smi") || count_ports(inventory, is_parent) > 0;
}

// Pasted text shows neither GIDs nor device files, so a missing GID counts only on a port with a device file.
bool lacks_gid(const Port& port) {
  return traits_of(port.fabric).has_gid_kinds && port.gids.empty() && !port.device_file.empty();
}

bool is_representor(const Inventory& inventory, const Port& port) {
  const auto is_uplink = [&](const Port& other) {
    return other.fabric == port.fabric && !other.gids.empty() &&
           (other.device == port.device || shares_function(port, other));
  };
  // A representor is Down while its virtual machine is. mlx5 gives each real port a function of its own.
  return lacks_gid(port) && (port.active() || port.driver == "mlx5_core") && count_ports(inventory, is_uplink) > 0;
}

// Both ports have the bond's addresses, and the switch picks which port receives a packet.
bool shares_bond(const Inventory& inventory, const Port& port) {
  const auto is_fellow = [&](const Port& other) {
    return other.device != port.device && other.netdev == port.netdev && other.driver == port.driver &&
           !other.gids.empty();
  };
  return !port.netdev.empty() && port.driver != "rxe" && count_ports(inventory, is_fellow) > 0;
}

PortUse use_of_ethernet(const Inventory& inventory, const Port& port) {
  if (is_representor(inventory, port)) return PortUse::representor;
  if (port.active() && lacks_gid(port)) return PortUse::no_gid;
  if (shares_bond(inventory, port)) return PortUse::shared_bond;
  const Interface* interface = interface_of(inventory, port);
  // RoCE may be on a VLAN of the interface that has the default route.
  const bool is_on_vlan = port.address > 0 && !port.gids.empty() && gid_for(port, std::nullopt)->netdev != port.netdev;
  if (interface != nullptr && interface->default_route && !is_on_vlan) return PortUse::default_route;
  return port.active() && !port.netdev.empty() && !has_address(inventory, port) ? PortUse::unaddressed : PortUse::data;
}

}  // namespace

PortUse use_of(const Inventory& inventory, const Port& port, bool echoed) {
  if (traits_of(port.fabric).is_on_ip()) return use_of_ethernet(inventory, port);
  if (only_takes_management(inventory, port)) return PortUse::management_only;
  if (echoed) return PortUse::data;
  if (manages_gpu_switches(inventory, port)) return PortUse::gpu_switch;
  const int alike = count_ports(inventory, [&](const Port& other) { return is_like(port, other); });
  return alike >= gpu_switch_functions && has_manager_inside(inventory, port) ? PortUse::own_subnet : PortUse::data;
}

bool mtu_would_tell(const Inventory& inventory, const Port& port) {
  return port.mtu == 0 && port.has_link() && signs_of_gpu_switch(inventory, port) == 1 &&
         !contains(gpu_switch_boards, port.model);
}

bool has_address(const Inventory& inventory, const Port& port) {
  if (traits_of(port.fabric).has_subnet_manager())
    return port.sm_lid > 0 && port.lid > 0 && port.lid <= last_unicast_lid;
  if (!traits_of(port.fabric).is_on_ip()) return true;
  return interface_of(inventory, port) != nullptr || has_routable_gid(port);
}

}  // namespace fabric_check
