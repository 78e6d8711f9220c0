#include "core/node/port_details.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/system/clock.hpp"
#include "core/base/system/files.hpp"
#include "core/base/text.hpp"
#include "core/observe/hardware/queue_settings.hpp"
#include "core/observe/sysfs/card_identity.hpp"
#include "core/observe/sysfs/counters.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/probe/subnet_manager.hpp"

namespace fabric_check {
namespace {

// Describes the port's slot: what each PCIe link supports, and how many rails share the last link.
std::string slot_of(const Port& port, const std::vector<const Port*>& rails) {
  if (port.pcie.empty()) return "";
  std::string slot;
  for (const PcieHop& hop : port.pcie) slot += fmt::format("{:g}x{} ", hop.supported_speed_gts, hop.supported_width);
  const auto shares_root = [&](const Port* other) {
    return !other->pcie.empty() && other->pcie.back().address == port.pcie.back().address;
  };
  return slot + std::to_string(std::ranges::count_if(rails, shares_root));
}

// Queue settings belong to the card's own interface, not to a VLAN or a bond on top of it.
std::string physical_interface(const Port& port) {
  std::vector<std::string> own = list_directory("/sys/class/infiniband/" + port.device + "/device/net");
  std::ranges::sort(own, natural_less);
  return own.empty() || contains(own, port.netdev) ? port.netdev : own.front();
}

}  // namespace

std::vector<PortDetail> known_details(const Inventory& inventory, const NodeView& node, const History& history,
                                      std::int64_t now) {
  std::vector<const Port*> rails;
  for (const Port& port : inventory.ports) {
    const PortView* view = port_named(node, port.label());
    if (view != nullptr && view->counts_for(node.fabric) && view->position >= 0) rails.push_back(&port);
  }
  std::vector<PortDetail> details;
  for (const Port* port : rails) {
    const PortRecord* record = record_of(history, *port);
    const PcieHop link = port->pcie.empty() ? PcieHop{} : port->pcie.front();
    details.push_back({.label = port->label(),
                       .rail = port_named(node, port->label())->position,
                       .model = port->model,
                       .rate_gbps = port->rate_gbps,
                       .slot = slot_of(*port, rails),
                       .guid = port->guid,
                       .firmware = port->firmware,
                       .pcie_gts = link.speed_gts,
                       .pcie_width = link.width});
    if (record == nullptr || record->guid != port->guid) continue;
    // A user cannot ask the switch, and takes what root's last check was told.
    details.back().far_end = record->far_end.value_or(Neighbour{});
    if (now - record->loopback_time < loopback_lifetime && record->loopback_slot == details.back().slot)
      details.back().earlier_loopback_gbps = record->loopback_gbps;
  }
  std::ranges::sort(details, {}, &PortDetail::rail);
  return details;
}

std::vector<PortDetail> with_fresh_details(std::vector<PortDetail> details, const std::vector<Port>& ports) {
  CounterSample counters = read_counters("", ports, seconds_since_epoch());
  for (PortDetail& detail : details) {
    const Port& port = *std::ranges::find(ports, detail.label, &Port::label);
    detail.serial = printable(read_card_identity("", port).serial, 100);
    detail.counters = counters.ports[detail.label];
    if (port.fabric == Fabric::roce) detail.queues = read_queue_settings(physical_interface(port));
    if (const auto neighbour = geteuid() == 0 ? ask_neighbour(port) : std::nullopt) detail.far_end = *neighbour;
  }
  return details;
}

}  // namespace fabric_check
