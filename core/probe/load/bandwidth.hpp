// Fills a link with RDMA writes, spread over all of the flows that work.
#pragma once

#include "core/probe/load/flows.hpp"

namespace fabric_check {

// perftest keeps 128 writes under way, and fills a 400G port with writes of 1 MiB.
inline constexpr std::size_t most_write_bytes = 1 << 20;
inline constexpr std::size_t most_writes_under_way = 128;

struct Bandwidth {
  double gbps = 0;
  bool is_steady = false;  // As in Measurement.
};

// `largest` is the largest write that the memory at both ends has room for.
Bandwidth measure_bandwidth(Flows& flows, const Write& largest, Duration round_trip, Time deadline);

}  // namespace fabric_check
