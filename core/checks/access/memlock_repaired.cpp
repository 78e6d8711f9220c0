// The soft locked-memory limit is low, and tasks get the hard one instead.
#include <fmt/format.h>

#include "core/checks/access/access.hpp"
#include "core/model/memlock.hpp"

namespace fabric_check {
namespace {

void judge_soft_limits(const JobNodes& job, Report& report) {
  for (const auto& [node, ranks] : job.nodes) {
    if (job.fabric != Fabric::tcp && is_repairable(node.memlock)) report.add(repaired_memlock(node.memlock), ranks);
  }
}

}  // namespace

Finding repaired_memlock(const Memlock& memlock) {
  return checks::memlock_repaired.finding(
      {.message =
           fmt::format("the locked-memory limit of {} is only a soft one, as a login node passes on, and can be raised",
                       size_text(memlock.task)),
       .observed = size_text(memlock.task),
       .expected = "the node's hard limit",
       .remedy = "set PropagateResourceLimitsExcept=MEMLOCK in slurm.conf"});
}

constinit const Check checks::memlock_repaired{
    .code = "memlock-repaired", .is_of_one_job = true, .on_nodes = judge_soft_limits};

}  // namespace fabric_check
