// A port has a link, but no subnet manager has set it up, though one has set up its peers.
#include <fmt/format.h>

#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

void judge_waiting_ports(const Shortfall& shortfall, Report& report) {
  const bool needed = shortfall.lack == Lack::needed_ports && shortfall.peers_active;
  if (!needed && shortfall.lack != Lack::spare_ports) return;
  for (const PortView* port : shortfall.ports) {
    if (!port->has_link()) continue;
    if (!needed && port->relied_on() && shortfall.peers_have_more) {
      report.sight(port_without_manager(*port, Severity::warning), Loss::rail, training_excuse(shortfall.node, *port));
    } else if (!needed) {
      report.add(port_without_manager(*port, Severity::warning));
    } else if (may_be_training(shortfall.node, *port)) {
      report_training(port_without_manager(*port, Severity::error), report);
    } else {
      // A node alone cannot tell whether the subnet manager has left out its port or has died.
      report.sight(port_without_manager(*port, Severity::error), Loss::node,
                   shortfall.peers_have_more ? std::nullopt : std::optional{Excuse::no_peers});
    }
  }
}

}  // namespace

Finding port_without_manager(const PortView& port, Severity severity) {
  const char* state = port.state == PortState::init ? "Init" : "Armed";
  return {.severity = severity,
          .port = port.label(),
          .message = fmt::format("{} has a link but is in {}: no subnet manager has set it up", port.label(), state),
          .observed = state,
          .expected = "Active",
          .remedy = "check that a subnet manager is running (sminfo) and has not rejected this port"};
}

constinit const Check checks::port_init{
    .code = "port-init",
    .drain = Drain{DrainWhen::on_second_check, Returns::after_passes, Lookalike::subnet_manager},
    .loses_rail = true,
    .on_shortfall = judge_waiting_ports};

}  // namespace fabric_check
