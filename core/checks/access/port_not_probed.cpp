// No endpoint could be made on a fabric that may give one only to the job's own program.
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

void judge_unprobed_ports(const JobNodes& job, Report& report) {
  job.for_each_ready_port([&](const PortView& port, const RankSet& ranks) {
    if (port.unprobed.empty()) return;
    report.add({.severity = Severity::note,
                .port = port.label(),
                .message = port.label() + " has a link, but no traffic could be tried: " + port.unprobed,
                .observed = port.unprobed,
                .expected = "an endpoint",
                .remedy = "to have traffic tried, put a libfabric with this provider on the system's library path"},
               ranks);
  });
}

}  // namespace

constinit const Check checks::port_not_probed{
    .code = "port-not-probed", .raises = Raises::nothing, .on_nodes = judge_unprobed_ports};

}  // namespace fabric_check
