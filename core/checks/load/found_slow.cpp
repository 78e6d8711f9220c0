// An earlier check found a port slow under load. The prolog measures nothing, and reads this from the port's record.
#include <fmt/format.h>

#include "core/checks/load/load.hpp"

namespace fabric_check {

Finding found_slow(const std::string& port, const PortFinding& earlier) {
  return checks::found_slow.finding(
      {.port = port,
       .message = fmt::format("{} was slow when it was last put under load, with {}: {}", port, earlier.code,
                              earlier.observed),
       .observed = earlier.code,
       .expected = "its full speed",
       .remedy = "repair it; then 'fabric-check test --full' or the next sweep clears this"});
}

constinit const Check checks::found_slow{.code = "found-slow", .raises = Raises::nothing, .is_of_one_job = true};

}  // namespace fabric_check
