// Error counters, which mean something only as a change over time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "core/base/fields.hpp"

namespace fabric_check {

struct CounterSample {
  std::int64_t time = 0;  // Seconds since the epoch.
  std::string boot_id;
  std::map<std::string, std::map<std::string, std::uint64_t>> ports;  // By port label, then by counter.
  FABRIC_CHECK_FIELDS(CounterSample, time, boot_id, ports);
};

// InfiniBand's error counters are narrow, and stay at their highest value until somebody resets them.
inline bool is_at_ceiling(std::string_view counter, std::uint64_t value) {
  constexpr auto bits = std::to_array<std::pair<std::string_view, int>>({{"symbol_error", 16},
                                                                         {"port_rcv_errors", 16},
                                                                         {"link_downed", 8},
                                                                         {"link_error_recovery", 8},
                                                                         {"local_link_integrity_errors", 4}});
  return std::ranges::any_of(
      bits, [&](const auto& one) { return one.first == counter && value == (std::uint64_t{1} << one.second) - 1; });
}

// A counter rose between two samples.
struct CounterEvent {
  std::int64_t since = 0;
  std::int64_t time = 0;
  std::string port;
  std::string counter;
  std::uint64_t increase = 0;
  std::string job;  // The job that ran meanwhile, if any.
  FABRIC_CHECK_FIELDS(CounterEvent, since, time, port, counter, increase, job);
};

}  // namespace fabric_check
