// The datagram that ports exchange. A ping and its echo carry the tokens and port indexes of both nodes. So a datagram
// that reaches the wrong node is never answered or counted. That happens where isolated rails reuse LIDs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fabric_check {

struct Ping {
  bool echo = false;
  bool large = false;
  std::uint8_t prober_port = 0;
  std::uint8_t target_port = 0;
  std::uint64_t prober_token = 0;
  std::uint64_t target_token = 0;
  std::uint16_t size = 0;     // A shorter datagram is padded to this many bytes.
  std::string reply_address;  // At most 255 bytes.
};

std::string encode_ping(const Ping& ping);
std::optional<Ping> decode_ping(std::string_view datagram);

}  // namespace fabric_check
