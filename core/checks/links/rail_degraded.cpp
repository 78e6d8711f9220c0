// A rail was lost in an earlier check. A node that is checked alone reports `rail-degraded`. A job gets the code of the
// original loss instead.
#include <fmt/format.h>

#include "core/checks/links/links.hpp"

namespace fabric_check {

Finding degraded_rail(const PortView& port) {
  return checks::rail_degraded.finding(
      {.port = port.label(),
       .message = fmt::format("{} is degraded: it was lost with {}, and no traffic has passed on it since",
                              port.label(), port.degraded),
       .observed = port.degraded,
       .expected = "a reply",
       .remedy = "repair it; then 'fabric-check test' or the next job clears this"});
}

Finding benched_rail(const PortView& port) {
  return {.code = port.degraded,
          .port = port.label(),
          .message = port.label() + " is Active, but has passed no RDMA since an earlier check lost it",
          .observed = "no reply",
          .expected = "a reply at full MTU",
          .remedy = fmt::format("check its {}", traits_of(port.fabric).path_parts)};
}

constinit const Check checks::rail_degraded{.code = "rail-degraded", .raises = Raises::nothing, .is_of_one_job = true};

}  // namespace fabric_check
