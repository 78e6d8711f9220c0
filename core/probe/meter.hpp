// The seam for --fabric-check=full: one end of a pair of ports, which measures RDMA writes and counts losses.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace fabric_check {

struct Measurement {
  double latency_us = 0;  // Median round trip of a small write.
  double gbps = 0;        // Zero: no write completed.
  // The card always had writes waiting, and they passed evenly. Otherwise `gbps` may be the processor's limit, and is
  // no evidence against the port.
  bool is_steady = false;
  int flows = 0;       // Connections, which the switches may send by different ways. Zero: the peer was never heard.
  int lost_flows = 0;  // Flows on which no write passed.
  int datagrams = 0;   // How many the peer sent in its burst. Zero: they were not counted.
  int lost_datagrams = 0;
};

// The two ends load the link one after the other. A meter that is given its own address goes alone.
enum class Turn { first, second, alone };

inline constexpr std::chrono::seconds meter_answer_time{5};

// Each end serves the other's writes until it is destroyed. No member blocks.
class Meter {
 public:
  virtual ~Meter() = default;

  [[nodiscard]] virtual std::string address() const = 0;
  virtual void start(const std::string& peer_address, Turn turn) = 0;
  // Ready within `meter_answer_time` of start(), whatever the peer does.
  virtual std::optional<Measurement> result() = 0;
};

}  // namespace fabric_check
