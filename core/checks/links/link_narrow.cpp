// A port is slow because it runs on fewer lanes than it should.
#include <fmt/format.h>

#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

void judge_widths(const JobNodes& job, Report& report) {
  for (const SlowPort& slow : slow_ports(job)) {
    if (!slow.is_narrow()) continue;
    const PortView& port = *slow.port;
    const Finding finding{.port = port.label(),
                          .message = fmt::format("{} runs on {} of {} lanes, at {:g} Gb/s", port.label(), port.width,
                                                 slow.usual_width, port.rate_gbps),
                          .observed = fmt::format("{}X", port.width),
                          .expected = fmt::format("{}X", slow.usual_width),
                          .remedy = "reseat or replace its cable, and check its switch port"};
    // The user chooses the peers, and the port may be on a splitter cable. Only the port's own past shows a fault.
    if (port.earlier_rate_gbps > port.rate_gbps) {
      report.sight(finding, slow.ranks, Loss::quality);
    } else {
      report.add(finding, slow.ranks);
    }
  }
}

}  // namespace

constinit const Check checks::link_narrow{
    .code = "link-narrow", .drain_on_request = Drain{DrainWhen::now, Returns::on_probation}, .on_nodes = judge_widths};

}  // namespace fabric_check
