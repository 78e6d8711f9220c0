// No packet passes from one rail to another.
#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {

Finding separate_rails() {
  return checks::rails_apart.finding(
      {.severity = Severity::note,
       .message = "a port reaches only the other nodes' ports of its own rail",
       .observed = "no reply across rails",
       .expected = "a reply, unless the rails are separate by design",
       .remedy = "nothing needs repair; if jobs use NCCL, set NCCL_CROSS_NIC=0 in /etc/nccl.conf"});
}

constinit const Check checks::rails_apart{.code = "rails-apart", .raises = Raises::nothing};

}  // namespace fabric_check
