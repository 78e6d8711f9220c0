// An Active port gets no RDMA echo.
#include <fmt/format.h>

#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {
namespace {

void judge_silent_ports(const EchoLosses& losses, Report& report) {
  for (const DeadPort& dead : losses.dead_ports) {
    if (dead.passes_small) continue;
    const Finding finding{.severity = severity_of(dead),
                          .port = dead.port->label(),
                          .message = dead_port_message(losses, dead, "RDMA reply"),
                          .observed = "no reply",
                          .expected = "a reply at full MTU",
                          .remedy = fmt::format("check its {}", traits_of(losses.fabric).path_parts)};
    report_dead_port(dead, finding, report);
  }
}

}  // namespace

constinit const Check checks::port_unreachable{.code = "port-unreachable",
                                               .drain = Drain{DrainWhen::unless_shared, Returns::on_probation},
                                               .loses_rail = true,
                                               .on_echoes = judge_silent_ports};

}  // namespace fabric_check
