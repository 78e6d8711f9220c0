// A port is Down that should not be.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

void judge_down_ports(const Shortfall& shortfall, Report& report) {
  if (shortfall.lack != Lack::spare_ports && shortfall.lack != Lack::needed_ports) return;
  // If another port has a link, the node may only be waiting for a subnet manager.
  const bool another_has_link = std::any_of(shortfall.ports.begin(), shortfall.ports.end(),
                                            [](const PortView* port) { return port->has_link(); });
  for (const PortView* port : shortfall.ports) {
    if (port->has_link()) continue;
    const bool was_in_use = port->relied_on() || (port->was_cabled && shortfall.peers_have_more);
    if (shortfall.lack == Lack::spare_ports && was_in_use) {
      report.sight(down_port(*port, Severity::warning), Loss::rail, training_excuse(shortfall.node, *port));
    } else if (shortfall.lack == Lack::spare_ports) {
      report.add(down_port(*port, Severity::warning));
    } else if (may_be_training(shortfall.node, *port)) {
      report_training(down_port(*port, Severity::error), report);
    } else if (shortfall.relied_on && !another_has_link) {
      report.sight(down_port(*port, Severity::error), Loss::node);
    } else if (shortfall.peers_have_more && !another_has_link) {
      report.sight(down_port(*port, Severity::error), Loss::node, Excuse::never_worked);
    } else {
      report.add(down_port(*port, Severity::error));
    }
  }
}

// Adds a note for a Down port that the job does not need, or that may be only a spare.
void judge_idle_ports(const JobNodes& job, Report& report) {
  for (const auto& [node, ranks] : job.nodes) {
    for (const PortView& port : node.ports) {
      if (port.state != PortState::down || port.ignored || is_internal(port.use)) continue;
      if (!port.was_cabled && !port.passed_before && !is_odd_one_out(node, port)) continue;
      const auto names_it = [&](const Finding& finding) { return contains(split(finding.port, ','), port.label()); };
      report.add(down_port(port, Severity::note), ranks.without(ranks_where(report.so_far(), names_it)));
    }
  }
}

}  // namespace

Finding down_port(const PortView& port, Severity severity) {
  const std::string state = port.physical_state.empty() ? "Down" : "Down (" + port.physical_state + ")";
  return checks::link_down.finding({.severity = severity,
                                    .port = port.label(),
                                    .message = fmt::format("{} is {}", port.label(), state),
                                    .observed = state,
                                    .expected = "Active",
                                    .remedy = "check its cable and its switch port, and that the interface is up"});
}

constinit const Check checks::link_down{.code = "link-down",
                                        .drain = Drain{DrainWhen::now, Returns::after_passes, Lookalike::leaf_switch},
                                        .loses_rail = true,
                                        .on_shortfall = judge_down_ports,
                                        .on_nodes = judge_idle_ports};

}  // namespace fabric_check
