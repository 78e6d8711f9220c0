// Ports wait for a subnet manager on most of the job's nodes, which is no node's fault.

#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

void judge_subnet_manager(const Shortfall& shortfall, Report& report) {
  if (shortfall.lack != Lack::needed_ports || shortfall.peers_active) return;
  for (const PortView* port : shortfall.ports) {
    if (!port->has_link()) continue;
    Finding finding = port_without_manager(*port, Severity::error);
    finding.remedy = "most nodes are affected, so check that a subnet manager is running (sminfo)";
    if (may_be_training(shortfall.node, *port)) {
      report_training(finding, report);
    } else {
      report.sight(finding, Loss::node, Excuse::outage);
    }
  }
}

}  // namespace

constinit const Check checks::no_subnet_manager{.code = "no-subnet-manager", .on_shortfall = judge_subnet_manager};

}  // namespace fabric_check
