// The addresses of ports and meters as text: "KIND/HOST/NUMBER/...". They come from peers, so parsing is strict.
#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fabric_check {

// Where a verbs queue pair is.
struct QueueAddress {
  in6_addr gid{};
  std::uint16_t lid = 0;
  std::uint32_t queue = 0;
  bool needs_header = false;  // A virtual function takes no packet without a routing header.
};

struct UdAddress {
  QueueAddress at;
  std::uint32_t qkey = 0;
};

struct MeterAddress {
  QueueAddress at;  // The queue pair that receives the burst of datagrams.
  std::uint32_t mtu = 0;
  std::uint32_t rkey = 0;
  std::uint32_t bytes = 0;
  std::uint64_t memory = 0;
  std::uint32_t qkey = 0;            // Zero: the meter receives no burst.
  std::vector<std::uint32_t> flows;  // The queue pair number of each flow.
};

struct CmAddress {
  std::string host;
  std::uint16_t port = 0;
  std::uint64_t token = 0;
};

// Higher keys are privileged.
inline constexpr std::uint32_t max_qkey = 0x7fffffff;
inline constexpr std::uint32_t min_meter_bytes = 8192;
inline constexpr std::size_t max_meter_flows = 64;

std::string to_text(const UdAddress& address);
std::string to_text(const MeterAddress& address);
std::string to_text(const CmAddress& address);

// Multicast addresses are refused.
std::optional<UdAddress> parse_ud_address(std::string_view text);
std::optional<MeterAddress> parse_meter_address(std::string_view text);
std::optional<CmAddress> parse_cm_address(std::string_view text);

}  // namespace fabric_check
