// With `full`: some connections of one port pass nothing while others work, whoever its partner is.
#include <fmt/format.h>

#include "core/checks/load/load.hpp"

namespace fabric_check {
namespace {

void judge_flows(const PortFigures& figures, Report& report) {
  const std::optional<PathLoss>& loss = figures.flows;
  if (!loss || !loss->is_own || is_explained(report)) return;
  const std::string count = fmt::format("{} of {} connections", loss->lost, loss->tried);
  report.add({.port = figures.port,
              .message = fmt::format("{} passes nothing on {}, with each of {}", figures.port, count,
                                     hosts_in_words(figures.hosts, loss->partners)),
              .observed = count + " dead",
              .expected = "none",
              .remedy = "check each member of its bond, and each of the switch's ways to it"});
}

}  // namespace

constinit const Check checks::flows_lost{.code = "flows-lost", .slows_jobs = true, .on_figures = judge_flows};

}  // namespace fabric_check
