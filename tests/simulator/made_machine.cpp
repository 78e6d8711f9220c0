#include "tests/simulator/made_machine.hpp"

#include <fmt/format.h>

#include "core/node/own_profile.hpp"

namespace fabric_check::simulator {
namespace {

constexpr int lids_per_node = 100;
constexpr int management_wiring = 60;
constexpr int gpu_switch_wiring = 61;
constexpr int no_wiring = 62;

std::vector<Gid> roce_gids(const std::string& netdev) {
  return {{0, GidKind::roce_v1, "", netdev},
          {1, GidKind::roce_v2_link_local, "", netdev},
          {3, GidKind::roce_v2_ipv4, "", netdev}};
}

}  // namespace

MadeMachine::MadeMachine(int node) : node_(node) {
  inventory.interfaces.push_back(
      {.name = "eth0", .addresses = {fmt::format("10.0.{}.{}/16", node / 250, node % 250 + 1)}, .default_route = true});
}

Port& MadeMachine::add(Fabric fabric, const CardKind& kind) {
  const int card = cards_++;
  cables.push_back({.rail = kind.wiring, .lid = (node_ + 1) * lids_per_node + card});
  return inventory.ports.emplace_back(Port{.device = fmt::format("mlx5_{}", card),
                                           .fabric = fabric,
                                           .state = PortState::active,
                                           .rate_gbps = kind.gbps,
                                           .width = 4,
                                           .mtu = 4096,
                                           .driver = "mlx5_core",
                                           .model = kind.model,
                                           .device_file = fmt::format("/dev/infiniband/uverbs{}", card),
                                           .pci_address = fmt::format("0000:{:02x}:00.0", 16 + card)});
}

Port& MadeMachine::add_infiniband(const CardKind& kind, int sm_lid) {
  Port& port = add(Fabric::ib, kind);
  port.lid = cables.back().lid;
  port.sm_lid = sm_lid;
  port.gids = {{0, GidKind::infiniband, "fe80:0000:0000:0000:0000:0000:0000:0001"}};
  port.pkeys = {{0, 0xffff}};
  return port;
}

Port& MadeMachine::add_roce(const CardKind& kind, std::optional<int> subnet) {
  Port& port = add(Fabric::roce, kind);
  port.netdev = fmt::format("eth{}", cards_);
  port.gids = roce_gids(port.netdev);
  const std::string address = subnet ? fmt::format("172.{}.{}.{}/16", *subnet, cards_, node_ + 1)
                                     : fmt::format("192.{}.{}.0/31", cards_, node_);
  inventory.interfaces.push_back({.name = port.netdev, .addresses = {address}});
  return port;
}

Port& MadeMachine::add_other(Fabric fabric, const CardKind& kind) { return add(fabric, kind); }

Port& MadeMachine::add_management_nic(double gbps) {
  Port& port = add(Fabric::roce, {management_wiring, gbps, "CX4"});
  port.netdev = "eth0";
  port.gids = roce_gids(port.netdev);
  return port;
}

Port& MadeMachine::add_gpu_switch_ports(const std::string& board) {
  const int bus = 16 + cards_;
  for (int function = 0; function < 4; ++function) {
    Port& port = add_infiniband({gpu_switch_wiring, 100, board});
    port.lid = function + 1;
    port.mtu = 512;
    port.pci_address = fmt::format("0000:{:02x}:00.{}", bus, function);
    cables.back().island = node_;
  }
  return inventory.ports.back();
}

void MadeMachine::add_smi_devices() {
  for (Port parent : std::vector{inventory.ports}) {
    if (parent.fabric != Fabric::ib) continue;
    parent.device = "plane_of_" + parent.device;
    parent.device_file.clear();
    add(Fabric::ib, {no_wiring}) = parent;
    cables.back().dead = true;
  }
}

void MadeMachine::add_representors(int count) {
  const auto uplink = std::find_if(inventory.ports.begin(), inventory.ports.end(),
                                   [](const Port& port) { return port.fabric == Fabric::roce && !port.gids.empty(); });
  if (uplink == inventory.ports.end()) return;
  Port representor = *uplink;
  representor.gids.clear();
  representor.netdev.clear();
  for (int left = count; left > 0; --left) {
    ++representor.number;
    add(Fabric::roce, {no_wiring}) = representor;
    cables.back().dead = true;
  }
}

Port& MadeMachine::add_port_without_gid() {
  Port& port = add(Fabric::roce, {no_wiring, 40, "VF"});
  cables.back().dead = true;
  return port;
}

std::size_t MadeMachine::index_of(const std::string& label) const {
  std::size_t index = 0;
  while (inventory.ports.at(index).label() != label) ++index;
  return index;
}

Port& MadeMachine::port(const std::string& label) { return inventory.ports[index_of(label)]; }
Cable& MadeMachine::cable(const std::string& label) { return cables[index_of(label)]; }

void MadeMachine::take_down(const std::string& label) {
  port(label).state = PortState::down;
  port(label).rate_gbps = 10;
  port(label).manager_guid.clear();
  cable(label).dead = true;
}

void MadeMachine::remove(const std::string& label) {
  const auto index = static_cast<std::ptrdiff_t>(index_of(label));
  inventory.ports.erase(inventory.ports.begin() + index);
  cables.erase(cables.begin() + index);
}

Node MadeMachine::as_node(std::int64_t now, const std::optional<Boot>& boot) const {
  Inventory recalled = inventory;
  recall_ways(recalled, history);
  Node node{.profile = make_profile(recalled, config, history, now, boot),
            .cables = cables,
            .addresses = inventory.interfaces.front().addresses};
  for (std::size_t index = 0; index < cables.size(); ++index) {
    node.cables[index].subnet = subnet_of(inventory, inventory.ports[index]);
    PortFacts& port = node.profile.ports[index];
    if (denial && port.active()) port.access = denial;
  }
  return node;
}

}  // namespace fabric_check::simulator
