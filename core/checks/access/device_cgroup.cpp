// The job's cgroup denies the device.

#include "core/checks/access/access.hpp"

namespace fabric_check {
namespace {

void judge_device_cgroup(const Denial& denial, Report& report) {
  if (denial.error.fault != AccessFault::cgroup) return;
  report.add(denied_port(denial, "is denied by the job's cgroup", "access allowed",
                         "request the device as a resource of the job, or take it out of gres.conf"));
}

}  // namespace

constinit const Check checks::device_cgroup{
    .code = "device-cgroup", .is_of_one_job = true, .on_denial = judge_device_cgroup};

}  // namespace fabric_check
