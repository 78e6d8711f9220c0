// Fewer Active ports than the site expects.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

void judge_port_count(const Shortfall& shortfall, Report& report) {
  if (shortfall.lack != Lack::expected_ports) return;
  std::vector<std::string> active;
  for (const PortView& port : shortfall.node.ports) {
    if (port.counts_for(shortfall.fabric) && port.active()) active.push_back(port.label());
  }
  std::vector<std::string> down;
  for (const PortView* port : shortfall.ports) down.push_back(port->label());
  const int wanted = shortfall.node.expect.value().ports;
  const Finding finding{
      .severity = Severity::error,
      .port = join(down, ","),
      .message = fmt::format("has {} of the {} Active {} ports that the site expects{}", active.size(), wanted,
                             name_of(shortfall.fabric), down.empty() ? "" : "; Down: " + join(down, ", ")),
      .observed = fmt::format("{} Active", active.size()),
      .expected = fmt::format("{} Active", wanted),
      .remedy = "check the cables and cards of the missing ports, or correct 'expect'"};
  if (may_be_training(shortfall.node, shortfall.fabric)) return report_training(finding, report);
  report.sight(finding, shortfall.ranks, Loss::node, {}, active);
}

}  // namespace

constinit const Check checks::expect_ports{
    .code = "expect-ports",
    .drain = Drain{DrainWhen::now, Returns::after_passes, Lookalike::leaf_switch},
    .on_shortfall = judge_port_count};

}  // namespace fabric_check
