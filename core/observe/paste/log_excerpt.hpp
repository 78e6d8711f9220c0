// Reads a log of any usual size as a stream, and keeps of it what a person would have pasted.
#pragma once

#include <cstdint>
#include <string>

#include "core/base/system/files.hpp"

namespace fabric_check {

inline constexpr std::uint64_t max_log_bytes = std::uint64_t{1} << 30;

// All of a text that is within the limit of a paste. Of a longer one, its start, the first lines with each known error,
// and the listings of ports, within that limit.
Result<std::string> read_log_excerpt(int fd);

}  // namespace fabric_check
