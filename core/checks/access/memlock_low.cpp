// The hard locked-memory limit is too low for RDMA.
#include <fmt/format.h>

#include "core/checks/access/access.hpp"
#include "core/model/memlock.hpp"

namespace fabric_check {
namespace {

void judge_hard_limits(const JobNodes& job, Report& report) {
  for (const auto& [node, ranks] : job.nodes) {
    if (job.fabric == Fabric::tcp || !is_too_low(node.memlock)) continue;
    report.add({.severity = Severity::error,
                .message = fmt::format("the locked-memory limit is {}, too little to register MPI's buffers",
                                       size_text(node.memlock.hard)),
                .observed = size_text(node.memlock.hard),
                .expected = "at least " + size_text(least_memlock),
                .remedy = "set LimitMEMLOCK=infinity in slurmd's systemd unit and restart slurmd; outside a job, set "
                          "memlock in /etc/security/limits.conf"},
               ranks);
  }
}

// A limit that looked high enough may still be used up.
void judge_registration(const Denial& denial, Report& report) {
  if (denial.error.fault != AccessFault::memlock || is_too_low(denial.node.memlock)) return;
  report.add(denied_port(denial, "cannot register memory", "no limit",
                         "set LimitMEMLOCK=infinity in slurmd's systemd unit and restart slurmd"));
}

}  // namespace

constinit const Check checks::memlock_low{
    .code = "memlock-low", .on_denial = judge_registration, .on_nodes = judge_hard_limits};

}  // namespace fabric_check
