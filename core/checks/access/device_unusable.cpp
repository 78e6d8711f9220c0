// Opening the port failed for a reason that does not show a fault, so the verdict is unknown.

#include "core/checks/access/access.hpp"

namespace fabric_check {
namespace {

void judge_unusable_device(const Denial& denial, Report& report) {
  if (denial.error.fault != AccessFault::other && denial.error.fault != AccessFault::no_address) return;
  Finding finding = denied_port(denial, "could not be checked", "a working queue pair",
                                "look for errors of its driver in dmesg, and try ibv_devinfo");
  finding.severity = warning_if(!denial.harmless);
  report.add(finding);
  if (!denial.harmless) report.leave_unknown();
}

}  // namespace

constinit const Check checks::device_unusable{
    .code = "device-unusable", .raises = Raises::nothing, .on_denial = judge_unusable_device};

}  // namespace fabric_check
