#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

namespace fabric_check {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;

inline std::int64_t seconds_since_epoch() { return std::time(nullptr); }

// A part of a time limit.
struct Share {
  double percent = 0;

  [[nodiscard]] constexpr Duration of(Duration whole) const {
    return std::chrono::round<Duration>(whole * percent / 100);
  }
};

// Rounded up and never negative, as poll() wants it.
inline int milliseconds_until(Time time, Time now = Clock::now()) {
  return time <= now ? 0 : static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(time - now).count());
}

}  // namespace fabric_check
