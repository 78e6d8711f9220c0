// One of two devices that share a cable has no address.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

void judge_connectors(const Host& host, Report& report) {
  for (const Port& port : host.inventory.ports) {
    const auto used = std::ranges::find(host.used_ports, port.connector, &Port::connector);
    if (port.connector.empty() || used == host.used_ports.end()) continue;
    if (has_routable_gid(port) || !has_routable_gid(**used)) continue;
    report.add(
        {.port = port.label(),
         .message = fmt::format("{} shares its cable with {} and has no IP address, so jobs leave it out and get "
                                "only part of that link",
                                port.label(), (*used)->label()),
         .observed = "no IP address",
         .expected = "an address on each device of a link",
         .remedy = fmt::format("give {} an address on every node", printable(port.netdev))});
  }
}

}  // namespace

constinit const Check checks::half_port_unaddressed{.code = "half-port-unaddressed", .on_host = judge_connectors};

}  // namespace fabric_check
