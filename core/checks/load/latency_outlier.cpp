// With `full`: a port's best round trip is far above that of identical ports.
#include <fmt/format.h>

#include "core/checks/load/load.hpp"

namespace fabric_check {
namespace {

constexpr double most_latency_factor = 5;

void judge_latency(const PortFigures& figures, Report& report) {
  const Compared& latency = figures.latency_us;
  if (latency.usual == 0 || latency.own <= most_latency_factor * latency.usual || is_explained(report)) return;
  const std::string own = fmt::format("{:.1f} us", latency.own);
  const std::string usual = fmt::format("{:.1f} us", latency.usual);
  report.add({.port = figures.port,
              .message = fmt::format("the best round trip of {} is {}; that of identical ports is {}", figures.port,
                                     own, usual),
              .observed = own,
              .expected = usual,
              .remedy = "check its cable, its PCIe slot and its switch port, and what else is using the node"});
}

}  // namespace

constinit const Check checks::latency_outlier{
    .code = "latency-outlier", .slows_jobs = true, .on_figures = judge_latency};

}  // namespace fabric_check
