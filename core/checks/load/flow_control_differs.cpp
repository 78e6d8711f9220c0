// With `full`: a RoCE port pauses different priorities than identical ports do, so it drops packets under load.
#include <fmt/format.h>

#include "core/checks/load/load.hpp"

namespace fabric_check {
namespace {

void judge_flow_control(const JobPorts& job, Report& report) {
  const auto setting = [](const PortDetail& port) { return port.queues.flow_control; };
  for_each_odd_port(job, setting, [&](const MeasuredPort& port, const std::string& usual) {
    const std::string own = setting(port.detail);
    report.add({.port = port.detail.label,
                .message = fmt::format("{} has flow control for {}; identical ports have it for {}", port.detail.label,
                                       own, usual),
                .observed = own,
                .expected = usual,
                .remedy = "set it as on the other nodes; 'dcb pfc show dev NAME' shows it"},
               RankSet::of(port.rank));
  });
}

}  // namespace

constinit const Check checks::flow_control_differs{.code = "flow-control-differs", .on_details = judge_flow_control};

}  // namespace fabric_check
