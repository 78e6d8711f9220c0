// The seam for --fabric-check=full: one end of a reliable connection that measures RDMA writes.
#pragma once

#include <optional>
#include <string>

namespace fabric_check {

struct Measurement {
  double latency_us = 0;  // Median round trip of a small write.
  double gbps = 0;        // Zero: no write completed.
};

// Both ends measure at once. Each serves the other's writes until it is destroyed. No member blocks.
class Meter {
 public:
  virtual ~Meter() = default;
  [[nodiscard]] virtual std::string address() const = 0;
  virtual void start(const std::string& peer_address) = 0;
  // Ready within three seconds of start(), whatever the peer does.
  virtual std::optional<Measurement> result() = 0;
};

}  // namespace fabric_check
