// The node has no port of the job's fabric.
#include <fmt/format.h>

#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

void judge_missing_ports(const Shortfall& shortfall, Report& report) {
  if (shortfall.lack != Lack::any_port) return;
  const Finding finding{.severity = Severity::error,
                        .message = fmt::format("has no {} port", name_of(shortfall.fabric)),
                        .observed = fmt::format("no {} port", name_of(shortfall.fabric)),
                        .expected = "at least one",
                        .remedy = "check that the card is present and its driver is loaded, or ask for another fabric"};
  if (may_be_training(shortfall.node, shortfall.fabric)) return report_training(finding, report);
  if (!shortfall.relied_on) return report.add(finding);
  report.sight(finding, Loss::node);
}

}  // namespace

constinit const Check checks::fabric_missing{.code = "fabric-missing",
                                             .drain = Drain{DrainWhen::now, Returns::after_passes},
                                             .on_shortfall = judge_missing_ports};

}  // namespace fabric_check
