// The locked-memory limit. No hook can read it from the task, so it is worked out and then judged by its size.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/model/profile.hpp"

namespace fabric_check {

// MPICH registers 38 MB at once in start-up.
inline constexpr std::uint64_t least_memlock = std::uint64_t{64} << 20;

// `propagated` is the submitter's soft limit in decimal bytes, with or without a leading U. It replaces `soft`, unless
// it is malformed, or has the U and is above `hard`.
Memlock memlock_for_task(std::uint64_t soft, std::uint64_t hard, std::string_view propagated);

bool is_too_low(const Memlock& memlock);
bool is_repairable(const Memlock& memlock);

// "64 MiB"
std::string size_text(std::uint64_t bytes);

}  // namespace fabric_check
