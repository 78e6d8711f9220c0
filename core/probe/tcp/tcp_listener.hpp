// The answering half of a TCP probe.
#pragma once

#include <cstdint>
#include <map>

#include "core/base/system/poller.hpp"
#include "core/model/config.hpp"
#include "core/probe/tcp/tcp_stream.hpp"

namespace fabric_check {

class TcpListener {
 public:
  // The listener's poller events use this tag and higher tags.
  static constexpr std::uint64_t first_tag = std::uint64_t{1} << 63;
  // At either limit, the oldest connection of that kind is reset.
  static constexpr std::size_t max_strangers = 32;
  static constexpr std::size_t max_large_echoes = 128;

  // Throws std::system_error.
  TcpListener(Poller& poller, const PortRange& ports);

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::uint64_t token() const { return token_; }
  void on_event(std::uint64_t tag);
  void accept_waiting();

 private:
  using Streams = std::map<std::uint64_t, TcpStream>;
  enum class Next { close, await_request, echo_block };

  Next read_request(TcpStream& stream) const;
  void hold(Next next, std::uint64_t tag, TcpStream stream);

  Poller& poller_;
  Fd socket_;
  int port_ = 0;
  std::uint64_t token_;
  std::uint64_t last_tag_ = first_tag;
  bool callers_waiting_ = false;
  Streams strangers_;
  Streams large_echoes_;
};

}  // namespace fabric_check
