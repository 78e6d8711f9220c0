// With `full`: a RoCE port puts a traffic class in a different queue than identical ports do.
#include <fmt/format.h>

#include "core/checks/load/load.hpp"

namespace fabric_check {
namespace {

void judge_dscp(const JobPorts& job, Report& report) {
  const auto setting = [](const PortDetail& port) { return port.queues.dscp; };
  for_each_odd_port(job, setting, [&](const MeasuredPort& port, const std::string& usual) {
    const std::string own = setting(port.detail);
    report.add({.port = port.detail.label,
                .message = fmt::format("{} maps DSCP to priorities as: {}; identical ports as: {}", port.detail.label,
                                       own, usual),
                .observed = own,
                .expected = usual,
                .remedy = "set it as on the other nodes; 'dcb app show dev NAME' shows it"},
               RankSet::of(port.rank));
  });
}

}  // namespace

constinit const Check checks::dscp_differs{.code = "dscp-differs", .on_details = judge_dscp};

}  // namespace fabric_check
