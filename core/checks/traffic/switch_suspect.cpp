// The pairs that fail are those whose path leads through one switch.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {

Finding suspect_switch(const std::string& noun, const std::vector<std::string>& names, Severity severity) {
  const bool known = names.size() == 1;
  const std::string list = printable(join(names, ", "), 200);
  return checks::switch_suspect.finding(
      {.severity = severity,
       .message = known ? fmt::format("RDMA is lost on just the paths through {} {}", noun, list)
                        : fmt::format("the lost RDMA follows the switches; cannot tell which of {} is at fault", list),
       .observed = (known ? "no reply through " : "no reply through one of ") + list,
       .expected = "a reply at full MTU",
       .remedy = known ? fmt::format("check that {} and its uplinks; no node is drained for this", noun)
                       : "check the links between them, or run 'fabric-check test' on nodes of more switches"});
}

constinit const Check checks::switch_suspect{.code = "switch-suspect", .raises = Raises::nothing};

}  // namespace fabric_check
