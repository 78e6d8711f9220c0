#include "core/node/settling.hpp"

#include <algorithm>

#include "core/base/network.hpp"
#include "core/base/text.hpp"
#include "core/decide/networks/lost_rails.hpp"
#include "core/decide/networks/node_networks.hpp"
#include "core/decide/networks/port_roles.hpp"

namespace fabric_check {
namespace {

// Returns nothing for a port that the job would use if the port were healthy.
std::optional<AsidePort::Kind> why_aside(const NodeView& node, const PortView& port, const Choice& choice,
                                         bool tidies) {
  if (port.ignored) return AsidePort::ignored;
  if (port.counts_for(choice.fabric)) return std::nullopt;
  if (is_unused_rail(node, port, choice)) return AsidePort::unused;
  if (contains(choice.passed_over, port.network)) return tidies ? AsidePort::unfit : AsidePort::other;
  if (rests(node, port, choice)) return AsidePort::unfit;
  if (is_internal(port.use) || is_unreliable(port.use) || port.use == PortUse::own_subnet || node.expects(Fabric::tcp))
    return AsidePort::unfit;
  if (port.incidental()) return port.use == PortUse::unlisted ? AsidePort::unlisted : AsidePort::management;
  // The other nodes lack this node's own network.
  return node.guest && !choice.asked && choice.passed_over.empty() ? std::nullopt : std::optional{AsidePort::other};
}

// Libraries pass over a device that they cannot open, and no variable may name one.
Inventory granted_part(const Inventory& inventory, const NodeView& node) {
  Inventory granted = inventory;
  granted.ports.clear();
  for (std::size_t index = 0; index < inventory.ports.size(); ++index) {
    if (!node.ports[index].withheld() && node.ports[index].use != PortUse::management_only)
      granted.ports.push_back(inventory.ports[index]);
  }
  return granted;
}

// By driver, and then by PCI address.
std::vector<std::string> mellanox_devices(const Inventory& inventory) {
  std::map<std::pair<std::string, std::string>, std::string> sorted;
  for (const Port& port : inventory.ports) {
    if ((port.driver == "mlx4_core" || port.driver == "mlx5_core") && !port.device_file.empty())
      sorted.try_emplace({port.driver, port.pci_address}, port.device);
  }
  std::vector<std::string> devices;
  devices.reserve(sorted.size());
  for (const auto& [place, device] : sorted) devices.push_back(device);
  return devices;
}

}  // namespace

Selection selection_of(const Inventory& inventory, const Choice& choice, std::vector<std::string> usable,
                       ExportWhen export_when) {
  Selection selection{.fabric = choice.fabric,
                      .asked = choice.asked,
                      .export_when = export_when,
                      .usable = std::move(usable),
                      .gid_kind = choice.gid_kind,
                      .pkey = choice.pkey,
                      .interface_corrected = !choice.network.empty(),
                      .providers = choice.providers};
  selection.ports_left_out = choice.ports_left_out;
  selection.fewest_rails = choice.fewest_rails;
  selection.names_mislead = choice.names_mislead;
  selection.has_lost_rail = choice.has_lost_rail;
  selection.rails_apart = choice.rails_apart;
  selection.mellanox_devices = mellanox_devices(inventory);
  for (const TriedPath& tried : choice.paths) {
    if (tried.silent) selection.silent_paths.push_back(tried.path);
  }
  for (const Interface& interface : inventory.interfaces) {
    const auto has_address = [&](const auto& holds) {
      return std::any_of(interface.addresses.begin(), interface.addresses.end(), holds);
    };
    if (has_address([&](const std::string& own) { return contains(choice.duplicate_addresses, host_of(own)); })) {
      selection.misleading_interfaces.push_back(interface.name);
    } else if (selection.interface.empty() && leads_to_peers(interface) &&
               (choice.network.empty() ||
                has_address([&](const std::string& own) { return in_network(own, choice.network); }))) {
      selection.interface = interface.name;
    } else if (selection.interface.empty() && leads_to_peers(interface)) {
      // This interface comes before the one that works, so it was tried and failed.
      if (interface.default_route) selection.misleading_interfaces.push_back(interface.name);
    }
  }
  return selection;
}

Inventory under_choice(Inventory inventory, const Choice& choice) {
  for (Port& port : inventory.ports) {
    if (port.fabric != choice.fabric) continue;
    port.address = choice.address.value_or(port.address);
    port.connects = port.connects || choice.connects;
  }
  return inventory;
}

Corrections corrections_for(const NodeContext& context, const Inventory& inventory, const NodeView& node,
                            const Choice& choice, const std::vector<std::string>& usable) {
  // The site's policy may let a job run with no port left. Nothing could be corrected then.
  if (choice.fabric != Fabric::tcp && usable.empty()) return {};
  // A node that forgets at each boot cannot tell a network that nobody uses from an outage.
  const bool has_left_rdma = choice.fabric == Fabric::tcp && !choice.passed_over.empty();
  if (has_left_rdma && !context.tidies && choice.network.empty()) return {};
  Selection selection = selection_of(inventory, choice, usable, context.options.export_when);
  const auto is_rail = [&](const PortView& port) { return port.counts_for(choice.fabric) && !port.incidental(); };
  // Where the only RDMA port is a management NIC, to stay on TCP is as good a choice.
  selection.warns_of_slow_paths = context.config.warn_slow_path && std::ranges::any_of(node.ports, is_rail);
  selection.tidies = context.tidies;
  selection.lost_elsewhere = on_lost_rails(node, usable, choice);
  for (const PortView& port : node.ports) {
    if (contains(usable, port.label())) continue;
    if (const auto kind = why_aside(node, port, choice, context.tidies))
      selection.aside[port.label()] = {*kind, port.network};
  }
  return correct_transport(granted_part(under_choice(inventory, choice), node), selection, context.environment,
                           context.library_files);
}

}  // namespace fabric_check
