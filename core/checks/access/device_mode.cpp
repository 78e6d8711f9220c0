// The user may not open the device file. The node is drained only if root sees that no ordinary user could.

#include "core/checks/access/access.hpp"

namespace fabric_check {
namespace {

void judge_device_mode(const Denial& denial, Report& report) {
  if (denial.error.fault != AccessFault::mode) return;
  const Finding finding = denied_port(denial, "cannot be opened by this user", "mode 0666, or a group of the user's",
                                      "give the device file mode 0666 in a udev rule, or add the user to its group");
  if (!denial.unfit) return report.add(finding);
  report.sight(finding, Loss::node, denial.excuse());
}

}  // namespace

constinit const Check checks::device_mode{.code = "device-mode",
                                          .drain = Drain{DrainWhen::now, Returns::after_passes},
                                          .is_of_one_job = true,
                                          .on_denial = judge_device_mode};

}  // namespace fabric_check
