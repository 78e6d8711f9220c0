// Replaces host names, addresses and GUIDs, each by the same stand-in wherever it is met.
#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "core/base/host_list.hpp"

namespace fabric_check {

class Disguise {
 public:
  // The hosts become node1, node2 and so on. The other stand-ins follow from the seed, which must stay secret.
  Disguise(const Hosts& hosts, std::seed_seq& seed);

  [[nodiscard]] const Hosts& hosts() const { return stand_ins_; }
  // Also within host lists, and with a domain.
  [[nodiscard]] std::string without_names(std::string_view text) const;
  // IP addresses, GIDs, GUIDs and MAC addresses, also as the ends of devices' names. Addresses that shared their first
  // bits still share that many, so subnets stay as they were. Those that are the same everywhere are kept.
  std::string without_addresses(std::string_view text);

 private:
  using Bytes = std::vector<std::uint8_t>;

  Bytes scrambled(Bytes bytes, std::size_t kept_bytes);
  Bytes ipv4(const Bytes& address);
  // A GUID, a MAC address, or either half of an IPv6 address.
  Bytes identifier(const Bytes& bytes);
  Bytes ipv6(const Bytes& address);
  std::optional<std::string> address(const std::string& word);
  std::string hex_ending(std::string_view word);

  std::map<std::string, std::size_t, std::less<>> places_;
  Hosts stand_ins_;
  std::mt19937_64 random_;
  std::map<std::string, bool> flips_;  // By the bits before the one that it is for.
};

}  // namespace fabric_check
