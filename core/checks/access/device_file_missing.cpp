// The port has no device file.

#include "core/checks/access/access.hpp"

namespace fabric_check {
namespace {

void judge_device_file_missing(const Denial& denial, Report& report) {
  if (denial.error.fault != AccessFault::file_missing) return;
  const Finding finding = denied_port(denial, "has no device file", "a character device in /dev/infiniband",
                                      "load ib_uverbs and run 'udevadm trigger'");
  if (!denial.unfit) return report.add(finding);
  report.sight(finding, Loss::node, denial.excuse());
}

}  // namespace

constinit const Check checks::device_file_missing{.code = "device-file-missing",
                                                  .drain = Drain{DrainWhen::now, Returns::after_passes},
                                                  .on_denial = judge_device_file_missing};

}  // namespace fabric_check
