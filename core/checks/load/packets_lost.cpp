// With `full`: one port loses a share of a counted burst, whoever its partner is.
#include <fmt/format.h>

#include "core/checks/load/load.hpp"

namespace fabric_check {
namespace {

void judge_bursts(const PortFigures& figures, Report& report) {
  const std::optional<PathLoss>& loss = figures.datagrams;
  if (!loss || !loss->is_own) return;
  const std::string share = fmt::format("{:.2g}%", 100.0 * loss->lost / loss->tried);
  report.add({.port = figures.port,
              .message = fmt::format("{} loses {} of its packets, with each of {}", figures.port, share,
                                     hosts_in_words(figures.hosts, loss->partners)),
              .observed = share + " lost",
              .expected = "none",
              .remedy = "clean or replace its cable and transceivers, and read the switch port's error counters"});
}

}  // namespace

constinit const Check checks::packets_lost{.code = "packets-lost", .slows_jobs = true, .on_figures = judge_bursts};

}  // namespace fabric_check
