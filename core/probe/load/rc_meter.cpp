#include "core/probe/load/rc_meter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "core/base/median.hpp"
#include "core/base/system/background.hpp"
#include "core/base/text.hpp"
#include "core/probe/access_faults.hpp"
#include "core/probe/load/bandwidth.hpp"
#include "core/probe/load/burst.hpp"
#include "core/probe/load/near_port.hpp"
#include "core/probe/open_port.hpp"
#include "core/probe/quiet_libraries.hpp"

namespace fabric_check {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds meter_work_time = meter_answer_time - milliseconds{200};
// As long as the calling flows try.
constexpr milliseconds calling_time{2200};
constexpr milliseconds turn_time{1500};
constexpr milliseconds burst_time{600};
// Two retries of a flow's first write fit in this.
constexpr milliseconds least_roll_call_time{600};
constexpr milliseconds stragglers_time{100};
constexpr milliseconds latency_time{50};
constexpr std::size_t fewest_latency_samples = 9;
constexpr std::size_t most_latency_samples = 1000;
// The memory of 16 ports then takes a quarter of the locked-memory limit.
constexpr std::size_t ports_that_share_memory = 16;

// As in perftest. Some processors keep a card below its rate unless its writes may pass each other.
constexpr unsigned meter_access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_RELAXED_ORDERING;

// What one end tells the other. Each is a number that is not zero, in a place of its own.
enum class Note : std::size_t { connected, latency_measured, turn_over };
// The memory begins with the peer's notes, and then our own. The rest is written blindly.
constexpr std::size_t own_notes_offset = 64;
constexpr std::size_t payload_offset = 128;
constexpr Write small_write{payload_offset, payload_offset, sizeof(std::uint64_t)};

constexpr Write write_of(Note note) {
  const std::size_t offset = static_cast<std::size_t>(note) * sizeof(std::uint32_t);
  return {own_notes_offset + offset, offset, sizeof(std::uint32_t)};
}

// The measuring thread shares this object, and may outlive the meter.
class MeterEnd {
 public:
  MeterEnd(const Port& port, const PortChoice& choice)
      : port_(port, choice),
        loops_back_in_software_(port.driver == "rxe" || port.driver == "hfi1" || port.driver == "ib_qib"),
        bytes_(affordable_pieces(ports_that_share_memory, min_meter_bytes, payload_offset + most_write_bytes)),
        memory_(port_.domain(), bytes_, meter_access),
        flows_(port_, memory_) {
    try {
      if (!port.connects) burst_.emplace(port_, memory_, payload_offset);
    } catch (const std::system_error&) {
      // A card that has no datagrams is still measured.
    }
  }

  [[nodiscard]] MeterAddress address() const {
    const std::vector<std::uint32_t> flows = flows_.queue_numbers();
    return {.at = port_.address_of(burst_ ? burst_->queue_number() : flows.front()),
            .mtu = static_cast<std::uint32_t>(bytes_of(port_.attributes().active_mtu)),
            .rkey = memory_.remote_key(),
            .bytes = static_cast<std::uint32_t>(bytes_),
            .memory = memory_.piece(0, 0).addr,
            .qkey = burst_ ? burst_->key() : 0,
            .flows = flows};
  }

  void abandon() { abandoned_ = true; }

  Measurement measure(const MeterAddress& peer, Turn turn, Time deadline) {
    const QuietLibraries quiet;
    deadline_ = deadline;
    Measurement result;
    if (!flows_.connect(peer) || !meet_peer()) return result;
    const Time met = Clock::now();

    result.latency_us = measure_latency();
    tell(Note::latency_measured, 1);
    // One end's load must not spoil the other's latency, or its bandwidth.
    await(Note::latency_measured, turn_time);
    if (turn == Turn::second) await(Note::turn_over, turn_time + stragglers_time);
    take_turn(peer, turn, result);
    if (turn == Turn::alone) return result;

    count_burst(await(Note::turn_over, turn_time + stragglers_time), result);
    wait_until(met + least_roll_call_time, [&] { return std::cmp_equal(flows_.working(), Flows::counted); });
    result.flows = Flows::counted;
    result.lost_flows = result.flows - flows_.working();
    return result;
  }

 private:
  bool wait_until(Time limit, const auto& holds) {
    while (!holds()) {
      const Time now = Clock::now();
      if (now >= std::min(limit, deadline_) || abandoned_) return false;
      flows_.finished(now + milliseconds{1});
    }
    return true;
  }

  // Returns the note's value, or zero if the note does not arrive within `patience`.
  std::uint32_t await(Note note, Duration patience) {
    const auto* value = reinterpret_cast<const volatile std::uint32_t*>(memory_.at(write_of(note).to));
    return wait_until(Clock::now() + patience, [&] { return *value != 0; }) ? *value : 0;
  }

  void set_note(Note note, std::uint32_t value) { std::memcpy(memory_.at(write_of(note).from), &value, sizeof value); }

  // Sends the note on two flows, because a lost write is repeated only after a long wait.
  void tell(Note note, std::uint32_t value) {
    set_note(note, value);
    for (int copies = 0; copies < 2; ++copies) {
      if (const auto flow = flows_.next_working(1)) flows_.post(*flow, write_of(note));
    }
  }

  // The counted flows are first used when the peer is known to have connected all of its own.
  bool meet_peer() {
    set_note(Note::connected, 1);
    for (std::size_t caller = 0; caller < Flows::callers; ++caller)
      flows_.post(Flows::counted + caller, write_of(Note::connected));
    if (await(Note::connected, calling_time) == 0) return false;
    for (std::size_t flow = 0; flow < Flows::counted; ++flow) flows_.post(flow, write_of(Note::connected));
    return wait_until(Clock::now() + least_roll_call_time, [&] { return flows_.working() > 0; });
  }

  // A small write on that many idle flows. Gives how long the first took.
  std::optional<Duration> round_trip(int copies, Time limit) {
    std::vector<std::size_t> used;
    for (int count = 0; count < copies; ++count) {
      if (const auto flow = flows_.next_working(0); flow && flows_.post(*flow, small_write)) used.push_back(*flow);
    }
    while (!used.empty() && Clock::now() < limit && !abandoned_) {
      for (const FinishedWrite& write : flows_.finished(limit)) {
        if (write.bytes != 0 && contains(used, write.flow)) return write.took;
      }
    }
    return std::nullopt;
  }

  double measure_latency() {
    std::vector<double> samples;
    const Time began = Clock::now();
    while (samples.size() < fewest_latency_samples ||
           (samples.size() < most_latency_samples && Clock::now() < began + latency_time)) {
      const std::optional<Duration> took = round_trip(1, began + least_roll_call_time);
      if (!took) break;
      samples.push_back(std::chrono::duration<double, std::micro>(*took).count());
    }
    return median_of(samples);
  }

  void take_turn(const MeterAddress& peer, Turn turn, Measurement& result) {
    const Time began = Clock::now();
    const Time end = std::min(began + turn_time, deadline_);
    const auto pace = [&] { return round_trip(2, end) && Clock::now() < began + burst_time; };
    const int sent = burst_ && turn != Turn::alone ? burst_->send(peer, pace) : 0;

    const Write largest{payload_offset, payload_offset, std::min<std::size_t>(bytes_, peer.bytes) - payload_offset};
    const auto latency = std::chrono::round<Duration>(std::chrono::duration<double, std::micro>{result.latency_us});
    const Bandwidth bandwidth = abandoned_ ? Bandwidth{} : measure_bandwidth(flows_, largest, latency, end);
    result.gbps = bandwidth.gbps;
    // Some drivers copy a card's writes to itself, as fast as the processor goes.
    result.is_steady = bandwidth.is_steady && (turn != Turn::alone || !loops_back_in_software_);
    tell(Note::turn_over, sent + 1);
  }

  void count_burst(std::uint32_t turn_over, Measurement& result) {
    if (!burst_ || turn_over == 0 || turn_over > Burst::datagrams + 1) return;
    const int sent = static_cast<int>(turn_over) - 1;
    wait_until(Clock::now() + stragglers_time, [&] { return burst_->received() >= sent; });
    // A burst is one flow. If no datagram arrived, the path is dead, and there is no loss rate to report.
    if (burst_->received() == 0) return;
    result.datagrams = sent;
    result.lost_datagrams = std::max(sent - burst_->received(), 0);
  }

  VerbsPort port_;
  bool loops_back_in_software_;
  std::size_t bytes_;
  RegisteredMemory memory_;
  Flows flows_;
  std::optional<Burst> burst_;
  Time deadline_;
  std::atomic<bool> abandoned_ = false;
};

class RcMeter final : public Meter {
 public:
  RcMeter(const Port& port, const PortChoice& choice) : near_cpus_(port.local_cpus) {
    const NearPort near{near_cpus_};
    end_ = std::make_shared<MeterEnd>(port, choice);
  }
  ~RcMeter() override { end_->abandon(); }

  [[nodiscard]] std::string address() const override { return to_text(end_->address()); }

  void start(const std::string& peer_address, Turn turn) override {
    if (started_) return;
    started_ = Clock::now();
    if (const auto peer = parse_meter_address(peer_address)) {
      const auto measure = [end = end_, cpus = near_cpus_, to = *peer, turn, deadline = *started_ + meter_work_time] {
        const NearPort near{cpus};
        return end->measure(to, turn, deadline);
      };
      running_ = run_detached(measure, [] {});
    }
    if (!running_.valid()) result_ = Measurement{};
  }

  std::optional<Measurement> result() override {
    if (!started_ || result_) return result_;
    if (is_ready(running_)) {
      result_ = running_.get();
    } else if (Clock::now() >= *started_ + meter_answer_time) {
      result_ = Measurement{};
    }
    return result_;
  }

 private:
  std::string near_cpus_;
  std::shared_ptr<MeterEnd> end_;
  std::optional<Time> started_;
  std::future<Measurement> running_;
  std::optional<Measurement> result_;
};

}  // namespace

tl::expected<std::unique_ptr<Meter>, AccessError> open_meter(const Port& port, const PortChoice& choice) {
  if (!traits_of(port.fabric).has_connected_queues) {
    return tl::unexpected(AccessError{
        AccessFault::other, fmt::format("{}: bandwidth is not measured on {}", port.label(), name_of(port.fabric))});
  }
  if (auto error = file_closed_to_caller(port, {})) return tl::unexpected(std::move(*error));
  return open_or_explain(port.label(),
                         [&]() -> std::unique_ptr<Meter> { return std::make_unique<RcMeter>(port, choice); });
}

}  // namespace fabric_check
