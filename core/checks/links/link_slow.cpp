// A port runs below its peers' rate, or its own earlier one.
#include <fmt/format.h>

#include <algorithm>

#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

void judge_rates(const JobNodes& job, Report& report) {
  for (const SlowPort& slow : slow_ports(job)) {
    if (slow.is_narrow()) continue;
    const PortView& port = *slow.port;
    const double expected = std::max(slow.usual_gbps, port.earlier_rate_gbps);
    report.add({.port = port.label(),
                .message = fmt::format("{} runs at {:g} Gb/s; {} at {:g}", port.label(), port.rate_gbps,
                                       slow.usual_gbps >= expected ? "its peers run" : "it has run", expected),
                .observed = fmt::format("{:g} Gb/s", port.rate_gbps),
                .expected = fmt::format("{:g} Gb/s", expected),
                .remedy = "reseat or replace its cable, and check its switch port"},
               slow.ranks);
  }
}

}  // namespace

constinit const Check checks::link_slow{.code = "link-slow", .on_nodes = judge_rates};

}  // namespace fabric_check
