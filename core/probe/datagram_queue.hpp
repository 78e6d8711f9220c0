#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

namespace fabric_check {

// The most addresses that one port sends to. Further ones are a local fault.
inline constexpr std::size_t max_port_destinations = 65536;

// Datagrams that wait their turn. They are unreliable anyway, so past its capacity the queue drops the oldest.
class DatagramQueue {
 public:
  static constexpr std::size_t for_one_peer = 16;
  static constexpr std::size_t for_all_peers = 1024;

  DatagramQueue() = default;
  explicit DatagramQueue(std::size_t capacity) : capacity_(capacity) {}

  [[nodiscard]] bool empty() const { return datagrams_.empty(); }
  [[nodiscard]] const std::string& front() const { return datagrams_.front(); }
  void clear() { datagrams_.clear(); }

  void push(std::string_view datagram) {
    if (datagrams_.size() == capacity_) datagrams_.pop_front();
    datagrams_.emplace_back(datagram);
  }

  std::optional<std::string> pop() {
    if (empty()) return std::nullopt;
    std::string datagram = std::move(datagrams_.front());
    datagrams_.pop_front();
    return datagram;
  }

 private:
  std::size_t capacity_ = for_one_peer;
  std::deque<std::string> datagrams_;
};

}  // namespace fabric_check
