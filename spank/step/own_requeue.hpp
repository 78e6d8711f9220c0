// Where no prolog has requeued a refused batch job, its script's helper does, as the job's user.
#pragma once

#include <cstdint>

namespace fabric_check {

// The script has not begun, so `--no-requeue` does not bind. A job that is not running any more is left alone.
void requeue_before_script(std::uint32_t job);

}  // namespace fabric_check
