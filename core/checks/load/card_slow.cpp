// With `full`: a card writes to itself more slowly than identical cards do, or than it used to.
#include <fmt/format.h>

#include "core/checks/load/load.hpp"

namespace fabric_check {
namespace {

void judge_loopback(const PortFigures& figures, Report& report) {
  const bool is_behind_peers = figures.loopback_gbps.is_slow();
  const Compared& gbps = is_behind_peers ? figures.loopback_gbps : figures.loopback_gbps_over_time;
  if (!gbps.is_slow() || is_explained(report)) return;
  const std::string own = fmt::format("{:.3g} Gb/s", gbps.own);
  const std::string usual = fmt::format("{:.3g} Gb/s", gbps.usual);
  report.add({.port = figures.port,
              .message = fmt::format("{} writes to itself at {}; {} {}", figures.port, own,
                                     is_behind_peers ? "identical cards reach" : "it has reached", usual),
              .observed = own + " to itself",
              .expected = usual,
              .remedy = "check the card, its slot, its temperature and the node's memory; the cable is not the cause"});
}

}  // namespace

constinit const Check checks::card_slow{.code = "card-slow", .slows_jobs = true, .on_figures = judge_loopback};

}  // namespace fabric_check
