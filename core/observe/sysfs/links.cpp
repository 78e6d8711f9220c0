#include "core/observe/sysfs/links.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/base/text.hpp"
#include "core/observe/port_values.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_connector_bytes = 100;

// The RDMA driver's rate errs low: mlx5 gives a bond the rate of one member, and a link mode that it does not know 40
// Gb/s. An interface that several devices share says nothing of one of them.
void take_interface_rates(const Directory& net, std::vector<Port>& ports) {
  constexpr double megabits_in_gigabit = 1000;
  for (Port& port : ports) {
    if (!traits_of(port.fabric).is_on_ip() || !port.has_link() || port.netdev.empty()) continue;
    if (std::ranges::count(ports, port.netdev, &Port::netdev) > 1) continue;
    port.rate_gbps = std::max(port.rate_gbps, leading_number(net.text(port.netdev + "/speed")) / megabits_in_gigabit);
  }
}

// A kernel shows a speed that it does not know as SDR, and before Linux 6.7 it knew none above NDR. One cable may well
// train at SDR, but not those of all cards.
void take_unnamed_rates(std::vector<Port>& ports) {
  constexpr std::array xdr_chips{"15b3:1023", "15b3:1025"};  // ConnectX-8 and ConnectX-9.
  constexpr double sdr_lane_gbps = 2.5;
  constexpr double xdr_lane_gbps = 200;
  const auto may_be_xdr = [&](const Port& port) {
    return port.fabric == Fabric::ib && port.has_link() && contains(xdr_chips, port.chip);
  };
  const auto has_named_rate = [&](const Port& port) {
    return may_be_xdr(port) && port.rate_gbps != port.width * sdr_lane_gbps;
  };
  if (std::ranges::any_of(ports, has_named_rate)) return;
  for (Port& port : ports) {
    if (may_be_xdr(port)) port.rate_gbps = port.width * xdr_lane_gbps;
  }
}

}  // namespace

void correct_rates(const Directory& net, std::vector<Port>& ports) {
  take_interface_rates(net, ports);
  take_unnamed_rates(ports);
}

void read_bond_members(const Directory& net, std::vector<Port>& ports) {
  for (Port& port : ports) {
    if (!traits_of(port.fabric).is_on_ip() || port.netdev.empty()) continue;
    const std::string members = net.text(port.netdev + "/bonding/slaves");
    for (const std::string_view name : split(members, ' ')) {
      // The carrier of an interface that is switched off cannot be read.
      port.bond_members.push_back({std::string{name}, net.integer(std::string{name} + "/carrier") == 1});
    }
  }
}

void read_connectors(const Directory& classes, std::vector<Port>& ports) {
  const auto is_cabled = [](const Port& port) {
    return traits_of(port.fabric).has_gid_kinds && port.active() && !port.virtual_function && !port.gids.empty();
  };
  const auto lacks_address = [&](const Port& port) { return is_cabled(port) && !has_routable_gid(port); };
  if (std::ranges::none_of(ports, lacks_address)) return;
  for (Port& port : ports) {
    const std::string name = is_cabled(port) ? classes.text("net/" + port.netdev + "/phys_port_name") : "";
    const std::string card = name.empty() ? "" : classes.text("infiniband/" + port.device + "/sys_image_guid");
    if (!card.empty()) port.connector = printable(fmt::format("{}/{}", card, name), max_connector_bytes);
  }
}

}  // namespace fabric_check
