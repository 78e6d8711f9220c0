// With `full`: a port's best bandwidth is well below that of identical ports.
#include <fmt/format.h>

#include "core/checks/load/load.hpp"

namespace fabric_check {
namespace {

void judge_bandwidth(const PortFigures& figures, Report& report) {
  if (!figures.gbps.is_slow() || is_explained(report)) return;
  const std::string own = fmt::format("{:.3g} Gb/s", figures.gbps.own);
  const std::string usual = fmt::format("{:.3g} Gb/s", figures.gbps.usual);
  report.add(
      {.port = figures.port,
       .message = fmt::format("the best bandwidth of {} is {}; identical ports reach {}", figures.port, own, usual),
       .observed = own,
       .expected = usual,
       .remedy = "check its cable, its PCIe slot and its switch port, and what else is using the node"});
}

}  // namespace

constinit const Check checks::bandwidth_outlier{
    .code = "bandwidth-outlier", .slows_jobs = true, .on_figures = judge_bandwidth};

}  // namespace fabric_check
