// The simulated RDMA fabric.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "core/probe/datagram_port.hpp"
#include "tests/simulator/world.hpp"

namespace fabric_check::simulator {

class Switches {
 public:
  explicit Switches(World& world);

  std::unique_ptr<DatagramPort> open(int rank, int index, const Plan& plan);
  // By node: when it took an echo of one of its pings.
  [[nodiscard]] const std::map<int, std::vector<Duration>>& echoes() const { return echoes_; }
  // By node: when it sent the first ping of each of its rounds.
  [[nodiscard]] const std::map<int, std::vector<Duration>>& first_pings() const { return first_pings_; }

 private:
  class QueuePair;
  struct Socket {
    int rank = 0;
    const Cable* cable = nullptr;
    QueuePair* open = nullptr;
  };

  // Null if nothing from that cable can reach that LID.
  Socket* route(const Cable& from, int lid);

  World& world_;
  std::map<int, std::vector<Duration>> echoes_;
  std::map<int, std::vector<Duration>> first_pings_;
  std::map<int, std::uint64_t> tokens_;                 // Each round has its own.
  std::vector<std::unordered_map<int, Socket>> rails_;  // By LID.
};

}  // namespace fabric_check::simulator
