#include "core/probe/verbs/port_address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>
#include <bit>
#include <span>

#include "core/base/text.hpp"
#include "core/probe/datagram_port.hpp"

namespace fabric_check {
namespace {

constexpr std::uint16_t first_multicast_lid = 0xc000;
constexpr std::string_view header_mark = "+h";
constexpr std::uint32_t multicast_queue = 0xffffff;

template <typename Integer>
bool read_hex_field(std::string_view text, Integer& number) {
  const auto value = parse_integer<Integer>(text, 16);
  number = value.value_or(0);
  return value.has_value();
}

// Gives the host.
std::optional<std::string> read_address_fields(std::string_view text, std::string_view kind, auto&... numbers) {
  if (text.size() > max_port_address_bytes || contains(text, '\0')) return std::nullopt;
  const auto fields = split(text, '/');
  if (fields.size() != 2 + sizeof...(numbers) || fields[0] != kind) return std::nullopt;
  std::size_t next = 2;
  if (!(read_hex_field(fields[next++], numbers) && ...)) return std::nullopt;
  return std::string{fields[1]};
}

bool read_unicast_gid(const std::string& text, in6_addr& gid) {
  constexpr int first_ipv4_multicast = 224;
  return inet_pton(AF_INET6, text.c_str(), &gid) == 1 && !IN6_IS_ADDR_MULTICAST(&gid) &&
         !(IN6_IS_ADDR_V4MAPPED(&gid) && gid.s6_addr[12] >= first_ipv4_multicast);
}

bool read_queue_address(std::string_view text, std::string_view kind, QueueAddress& at, auto&... more) {
  const std::string marked = std::string{kind} + std::string{header_mark};
  at.needs_header = text.starts_with(marked);
  const auto gid = read_address_fields(text, at.needs_header ? marked : kind, at.lid, at.queue, more...);
  return gid && read_unicast_gid(*gid, at.gid) && at.lid < first_multicast_lid && at.queue < multicast_queue;
}

std::string queue_text(const QueueAddress& at) {
  std::array<char, INET6_ADDRSTRLEN> gid{};
  inet_ntop(AF_INET6, &at.gid, gid.data(), gid.size());
  return fmt::format("{}/{}/{:x}/{:x}", at.needs_header ? header_mark : "", gid.data(), at.lid, at.queue);
}

}  // namespace

std::string to_text(const UdAddress& address) { return fmt::format("ud{}/{:x}", queue_text(address.at), address.qkey); }

std::string to_text(const MeterAddress& address) {
  std::string text = fmt::format("rc{}/{:x}/{:x}/{:x}/{:x}/{:x}", queue_text(address.at), address.mtu, address.rkey,
                                 address.bytes, address.memory, address.qkey);
  for (const std::uint32_t queue : address.flows) text += fmt::format(",{:x}", queue);
  return text;
}

std::string to_text(const CmAddress& address) {
  return fmt::format("cm/{}/{:x}/{:x}", address.host, address.port, address.token);
}

std::optional<UdAddress> parse_ud_address(std::string_view text) {
  UdAddress address;
  if (!read_queue_address(text, "ud", address.at, address.qkey) || address.qkey > max_qkey) return std::nullopt;
  return address;
}

std::optional<MeterAddress> parse_meter_address(std::string_view text) {
  MeterAddress address;
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() < 2 || parts.size() > 1 + max_meter_flows ||
      !read_queue_address(parts[0], "rc", address.at, address.mtu, address.rkey, address.bytes, address.memory,
                          address.qkey) ||
      !std::has_single_bit(address.mtu) || address.mtu < 256 || address.mtu > 4096 || address.bytes < min_meter_bytes ||
      address.qkey > max_qkey) {
    return std::nullopt;
  }
  for (const std::string_view part : std::span{parts}.subspan(1)) {
    if (!read_hex_field(part, address.flows.emplace_back()) || address.flows.back() >= multicast_queue)
      return std::nullopt;
  }
  return address;
}

std::optional<CmAddress> parse_cm_address(std::string_view text) {
  CmAddress address;
  const auto host = read_address_fields(text, "cm", address.port, address.token);
  in6_addr gid{};
  if (!host || address.port == 0 || !(read_unicast_gid(*host, gid) || read_unicast_gid("::ffff:" + *host, gid))) {
    return std::nullopt;
  }
  address.host = *host;
  return address;
}

}  // namespace fabric_check
