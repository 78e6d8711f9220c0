// With `full`: pairs lose flows or packets, and no single port is in all of those pairs.
#include <fmt/format.h>

#include "core/checks/load/load.hpp"

namespace fabric_check {
namespace {

void judge_shared_losses(const PortFigures& figures, Report& report) {
  const bool loses_flows = figures.flows && !figures.flows->is_own;
  const std::optional<PathLoss>& loss = loses_flows ? figures.flows : figures.datagrams;
  if (!loss || loss->is_own || is_explained(report)) return;
  // The words have no count, so that the nodes of one switch share one finding.
  const char* lost = loses_flows ? "some connections pass nothing" : "packets are lost";
  report.add({.port = figures.port,
              .message = fmt::format("on the rail of {}, {} between these nodes, and no one port is the cause",
                                     figures.port, lost),
              .observed = lost,
              .expected = "no loss",
              .remedy = "check the links between their switches, and the switches' drop counters"});
}

}  // namespace

constinit const Check checks::uplink_suspect{.code = "uplink-suspect", .on_figures = judge_shared_losses};

}  // namespace fabric_check
