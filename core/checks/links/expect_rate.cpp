// Too few ports reach the rate that the site expects.
#include <fmt/format.h>

#include <algorithm>

#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

bool faster_port_may_come(const NodeView& node, Fabric fabric) {
  const auto is_waiting = [&](const PortView& port) { return port.counts_for(fabric) && !port.active(); };
  return may_be_training(node, fabric) && std::any_of(node.ports.begin(), node.ports.end(), is_waiting);
}

void judge_expected_rate(const Shortfall& shortfall, Report& report) {
  if (shortfall.lack != Lack::expected_rate) return;
  const double least = shortfall.node.expect.value().min_rate_gbps;
  for (const PortView* port : shortfall.ports) {
    const Finding finding{
        .severity = Severity::error,
        .port = port->label(),
        .message = fmt::format("{} runs at {:g} Gb/s; the site expects {:g}", port->label(), port->rate_gbps, least),
        .observed = fmt::format("{:g} Gb/s", port->rate_gbps),
        .expected = fmt::format("at least {:g} Gb/s", least),
        .remedy = "reseat or replace its cable and check its switch port, or correct 'expect'"};
    if (faster_port_may_come(shortfall.node, shortfall.fabric)) {
      report_training(finding, report);
    } else {
      report.sight(finding, Loss::node);
    }
  }
}

}  // namespace

constinit const Check checks::expect_rate{
    .code = "expect-rate", .drain = Drain{DrainWhen::now, Returns::after_passes}, .on_shortfall = judge_expected_rate};

}  // namespace fabric_check
