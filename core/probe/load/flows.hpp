// The reliable connections between the two ends of a meter. On RoCE each has a UDP source port of its own, so the
// switches and bonds on the way spread them over their links.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "core/base/system/clock.hpp"
#include "core/probe/verbs/verbs.hpp"

namespace fabric_check {

// One RDMA write, from a place in our memory to one in the peer's.
struct Write {
  std::size_t from = 0;
  std::size_t to = 0;
  std::size_t bytes = 0;
};

struct FinishedWrite {
  std::size_t flow = 0;
  std::size_t bytes = 0;  // Zero: it failed.
  Duration took{};
};

class Flows {
 public:
  // If one path of eight is faulty, one flow in four or eight is lost. All 32 flows then pass at most once in 70 times.
  static constexpr std::size_t counted = 32;
  // Extra flows after the counted flows. They call a peer that may not be ready yet, so their failure proves nothing.
  static constexpr std::size_t callers = 4;

  Flows(const VerbsPort& port, const RegisteredMemory& memory);

  [[nodiscard]] std::vector<std::uint32_t> queue_numbers() const;
  bool connect(const MeterAddress& peer);

  // False if that flow is full or has failed.
  bool post(std::size_t flow, const Write& write);
  // The next in turn of the counted flows that work and have at most that many writes under way.
  std::optional<std::size_t> next_working(std::size_t most_under_way);
  [[nodiscard]] int working() const;

  // Returns all writes that have finished. If none has, waits for one until `until`.
  std::vector<FinishedWrite> finished(Time until);

  static constexpr std::size_t max_writes_of_a_flow = 16;

 private:
  struct Flow {
    QueuePair queue;
    std::deque<std::pair<Time, std::size_t>> under_way;  // When each was posted, and its bytes.
    bool has_passed = false;
    bool has_failed = false;
  };

  const VerbsPort& port_;
  const RegisteredMemory& memory_;
  CompletionQueue completions_;
  std::vector<Flow> flows_;
  MeterAddress peer_;
  std::size_t turn_ = 0;
};

}  // namespace fabric_check
