// Makes many TCP connections from one node to another, because a fault may affect only some connections.
#pragma once

#include <string>
#include <vector>

#include "core/exchange/machine.hpp"

namespace fabric_check {

class DialTrial {
 public:
  // Dials the target's address in `network`. If `network` is empty, dials the target's first address in a network that
  // both nodes have. If no address matches, dials the target's first few addresses.
  DialTrial(TcpProbe* tcp, const std::vector<std::string>& own_addresses, const Listener& target,
            const std::string& network, int connections);
  DialTrial(const DialTrial&) = delete;
  DialTrial& operator=(const DialTrial&) = delete;
  ~DialTrial();

  // The result for the address that has done best.
  [[nodiscard]] DialResult best() const;
  [[nodiscard]] bool waiting() const;
  [[nodiscard]] bool passed() const;
  // Connections that are still waiting count as failed.
  void describe(EdgeResult& result) const;

 private:
  TcpProbe* tcp_;
  std::vector<int> dials_;
  std::string duplicate_;
  bool same_host_ = false;
};

}  // namespace fabric_check
