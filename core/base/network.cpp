#include "core/base/network.hpp"

#include <arpa/inet.h>

#include <array>

#include "core/base/text.hpp"

namespace fabric_check {

std::string host_of(std::string_view address) { return std::string{address.substr(0, address.find('/'))}; }

std::string network_of(std::string_view address) {
  const std::string host = host_of(address);
  if (host.size() == address.size()) return {};
  const int family = host.find(':') == std::string::npos ? AF_INET : AF_INET6;
  const unsigned bits = family == AF_INET ? 32 : 128;
  const auto length = parse_integer<unsigned>(address.substr(host.size() + 1));
  std::array<unsigned char, sizeof(in6_addr)> bytes{};
  if (!length || *length > bits || inet_pton(family, host.c_str(), bytes.data()) != 1) return {};
  for (unsigned bit = *length; bit < bits; ++bit) bytes.at(bit / 8) &= ~(0x80U >> (bit % 8));
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(family, bytes.data(), text.data(), text.size());
  return text.data() + ("/" + std::to_string(*length));
}

bool in_network(std::string_view address, std::string_view network) {
  const std::size_t slash = network.find('/');
  if (slash == std::string_view::npos) return false;
  const std::string own = network_of(host_of(address).append(network.substr(slash)));
  return !own.empty() && own == network_of(network);
}

bool is_self_assigned_ipv4(std::string_view address) { return in_network(address, "169.254.0.0/16"); }

bool is_loopback(std::string_view address) { return address.starts_with("127.") || host_of(address) == "::1"; }

}  // namespace fabric_check
