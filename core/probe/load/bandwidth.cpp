#include "core/probe/load/bandwidth.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace fabric_check {
namespace {

constexpr std::size_t least_write_bytes = 2048;
constexpr std::size_t least_writes_under_way = 4;
// More bytes are sent at once only while they add less than this to the round trip. So a slow link never builds a long
// queue.
constexpr std::chrono::milliseconds short_queue_delay{25};
constexpr std::chrono::milliseconds warming_time{50};
constexpr std::chrono::milliseconds window_time{80};
constexpr int bandwidth_windows = 3;

// A link carries its writes evenly, however slow it is. Long pauses between writes mean that a machine was delayed.
bool has_stalled(const std::vector<Duration>& pauses, Duration whole) {
  constexpr int long_pause_factor = 5;
  // Less than this cannot by itself make a port look slow.
  constexpr Share most_stalled{12};
  const Duration long_pause = long_pause_factor * whole / std::max<std::ptrdiff_t>(std::ssize(pauses), 1);
  Duration stalled{};
  for (const Duration pause : pauses) stalled += pause > long_pause ? pause : Duration{};
  return stalled > most_stalled.of(whole);
}

class Filling {
 public:
  Filling(Flows& flows, const Write& largest, Duration round_trip, Time deadline)
      : flows_(flows), largest_(largest), round_trip_(round_trip), deadline_(deadline) {}

  // A window begins and ends with no write under way, so a stall can only lower the result.
  Bandwidth window(Duration length) {
    const Time began = Clock::now();
    const Time end = began + length + 8 * round_trip_;
    std::size_t bytes = 0;
    bool has_run_dry = false;
    std::vector<Duration> pauses;
    Time now = began;
    for (top_up(); writes_ > 0 && now < deadline_;) {
      bytes += take_finished();
      const Time before = std::exchange(now, Clock::now());
      pauses.push_back(now - before);
      if (now >= end) continue;
      has_run_dry = has_run_dry || writes_ == 0;
      top_up();
    }
    const double nanoseconds = std::chrono::duration<double, std::nano>(now - began).count();
    return {8 * static_cast<double>(bytes) / std::max(nanoseconds, 1.0),
            !has_run_dry && !has_stalled(pauses, now - began)};
  }

 private:
  void top_up() {
    Write write = largest_;
    write.bytes = std::clamp(allowed_bytes_ / Flows::counted, least_write_bytes, largest_.bytes);
    // A last packet that is nearly empty would cost a small write much of its rate.
    write.bytes -= write.bytes % least_write_bytes;
    while (writes_ < std::min(allowed_bytes_ / write.bytes, most_writes_under_way)) {
      const auto flow = flows_.next_working(Flows::max_writes_of_a_flow - 1);
      if (!flow || !flows_.post(*flow, write)) return;
      ++writes_;
      ++writes_by_flow_.at(*flow);
    }
  }

  std::size_t take_finished() {
    std::size_t bytes = 0;
    for (const FinishedWrite& write : flows_.finished(deadline_)) {
      // A small write from before the window may finish late.
      if (write.flow >= Flows::counted || writes_by_flow_.at(write.flow) == 0 ||
          (write.bytes != 0 && write.bytes < least_write_bytes))
        continue;
      --writes_;
      --writes_by_flow_.at(write.flow);
      bytes += write.bytes;
      if (write.took < short_queue_delay + 2 * round_trip_)
        allowed_bytes_ = std::min(allowed_bytes_ + write.bytes / 2, most_writes_under_way * largest_.bytes);
    }
    return bytes;
  }

  Flows& flows_;
  Write largest_;
  Duration round_trip_;
  Time deadline_;
  std::size_t allowed_bytes_ = least_writes_under_way * least_write_bytes;
  std::size_t writes_ = 0;  // Under way.
  std::array<std::size_t, Flows::counted> writes_by_flow_{};
};

}  // namespace

Bandwidth measure_bandwidth(Flows& flows, const Write& largest, Duration round_trip, Time deadline) {
  Filling filling{flows, largest, round_trip, deadline};
  // A link that has been idle may let the first bytes through faster than its rate.
  const double warming_gbps = filling.window(warming_time).gbps;
  Bandwidth best;
  for (int count = 0; count < bandwidth_windows && Clock::now() < deadline; ++count) {
    const Bandwidth window = filling.window(window_time);
    best = {std::max(best.gbps, window.gbps), best.is_steady || window.is_steady};
  }
  // Keep up the load. Another port in the same PCIe slot may have started later, and must not have the slot to itself
  // in its last window.
  if (Clock::now() < deadline) filling.window(warming_time);
  return best.gbps > 0 ? best : Bandwidth{warming_gbps};
}

}  // namespace fabric_check
