// The process that a leading prolog leaves behind for nodes that have yet to come, so that they wait for nobody.
#pragma once

#include <cstdint>
#include <string>

#include "spank/helper/commands.hpp"

namespace fabric_check {

// It reads the verdict from the job's report, which must have been written.
Result<> leave_farewell(std::uint32_t job, int leader, const std::string& nonce);

}  // namespace fabric_check
