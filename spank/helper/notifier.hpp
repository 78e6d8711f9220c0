// The site's `notify` program. A detached copy of the helper runs it, so that nothing ever waits for it.
#pragma once

#include "core/base/system/files.hpp"
#include "core/model/config.hpp"
#include "core/policy/notice.hpp"

namespace fabric_check {

void send_notice(const Config& config, const Notice& notice, std::optional<std::uint32_t> job = std::nullopt);

// Slurm ends all that a task has started, so a test's task keeps its notices until its work is done, and then waits.
void hold_notices();
void send_held_notices();

}  // namespace fabric_check
