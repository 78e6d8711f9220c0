// A prolog's check that runs outside the prolog. A note stands for it, and the job's tasks wait while that is there.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/base/system/clock.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// The helper's `command` is started in a session of its own, unless the job has such a check on this node already.
Result<> start_pending_check(std::uint32_t job, const std::vector<std::string>& command,
                             const std::vector<std::string>& environment);

bool has_pending_check(std::uint32_t job);

// It also ends once the note is older than any check can be.
void wait_for_pending_check(std::uint32_t job, Time deadline);

// What it gives tells whether the present note has been removed, even if a later run of the job has made another.
std::function<bool()> watch_pending_check(std::uint32_t job);
void end_pending_check(std::uint32_t job);

}  // namespace fabric_check
