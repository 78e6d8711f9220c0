#include "core/observe/port_values.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>
#include <utility>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

// "5: LinkUp" and "LINK_UP (5)" both give "linkup".
std::string letters_of(std::string_view text) {
  std::string letters = lower_case(text);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  return letters;
}

GidKind roce_kind(const in6_addr& address, std::string_view type) {
  if (lower_case(type).find("v2") == std::string::npos) return GidKind::roce_v1;
  if (IN6_IS_ADDR_V4MAPPED(&address)) return GidKind::roce_v2_ipv4;
  return IN6_IS_ADDR_LINKLOCAL(&address) ? GidKind::roce_v2_link_local : GidKind::roce_v2_ipv6;
}

}  // namespace

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](std::string_view start) { return text.starts_with(start); });
}

std::optional<int> parse_decimal_or_hex(std::string_view text) {
  const auto digits = after_prefix(text, "0x");
  return digits ? parse_integer<int>(*digits, 16) : parse_integer<int>(text);
}

double leading_number(std::string_view text) {
  constexpr double largest = 1e7;
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
  return value > 0 && value <= largest ? value : 0;
}

PortState parse_port_state(std::string_view text) {
  const std::string letters = letters_of(text);
  const std::string_view word = after_prefix(letters, "port").value_or(letters);
  if (word.starts_with("down")) return PortState::down;
  if (word.starts_with("init")) return PortState::init;
  if (word.starts_with("armed")) return PortState::armed;
  return word.starts_with("active") ? PortState::active : PortState::unknown;
}

std::string parse_physical_state(std::string_view text) {
  const std::string letters = letters_of(text);
  for (const char* name : {"LinkUp", "Polling", "Disabled", "Sleep", "PortConfigurationTraining", "LinkErrorRecovery",
                           "PhyTest", "Offline"}) {
    if (letters.starts_with(lower_case(name))) return name;
  }
  return {};
}

LinkLayer parse_link_layer(std::string_view text) {
  const std::string letters = letters_of(text);
  if (starts_with_any(letters, {"infiniband", "ib"})) return LinkLayer::infiniband;
  return letters.starts_with("eth") ? LinkLayer::ethernet : LinkLayer::unspecified;
}

void set_rate(Port& port, std::string_view text) {
  port.rate_gbps = leading_number(text);
  const std::size_t bracket = text.find('(');
  if (bracket == std::string_view::npos) return;
  const std::string_view lanes = text.substr(bracket + 1);
  port.width = parse_integer<std::uint8_t>(lanes.substr(0, lanes.find_first_of("Xx"))).value_or(0);
}

std::optional<Gid> parse_gid(int index, std::string_view value, std::string_view type, Fabric fabric) {
  in6_addr address{};
  if (inet_pton(AF_INET6, std::string{value}.c_str(), &address) != 1) return std::nullopt;
  // An unused slot is all zero, or on InfiniBand the subnet prefix alone.
  if (address.s6_addr32[2] == 0 && address.s6_addr32[3] == 0) return std::nullopt;
  std::vector<std::string> groups;
  for (const std::uint16_t group : address.s6_addr16) groups.push_back(fmt::format("{:04x}", ntohs(group)));
  return Gid{.index = index,
             .kind = traits_of(fabric).has_gid_kinds ? roce_kind(address, type) : GidKind::infiniband,
             .value = join(groups, ":")};
}

std::string driver_by_name(std::string_view device) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 15> drivers{{
      {"mlx5", "mlx5_core"},
      {"mlx4", "mlx4_core"},
      {"qib", "ib_qib"},
      {"hfi", "hfi1"},
      {"opa", "hfi1"},
      {"efa", "efa"},
      {"rxe", "rxe"},
      {"siw", "siw"},
      {"i40iw", "i40iw"},
      {"irdma", "irdma"},
      {"cxgb", "cxgb4"},
      {"erdma", "erdma"},
      {"bnxt_re", "bnxt_en"},
      {"usnic", "enic"},
      {"scif", "scif"},
  }};
  for (const auto& [prefix, driver] : drivers) {
    if (device.starts_with(prefix)) return std::string{driver};
  }
  return {};
}

std::optional<Fabric> fabric_of(std::string_view driver, std::string_view transport, LinkLayer link_layer) {
  const std::string kind = letters_of(transport);
  if (starts_with_any(kind, {"usnic", "switch", "router", "scif"}) || starts_with_any(driver, {"enic", "scif"})) {
    return std::nullopt;
  }
  if (starts_with_any(driver, {"hfi1", "hfi2"})) return Fabric::opa;
  if (driver == "efa" || kind == "unspecified") return Fabric::efa;
  // irdma, qedr and erdma do either protocol, and say which.
  if (starts_with_any(kind, {"rnic", "iwarp"})) return Fabric::iwarp;
  if (kind.empty() && starts_with_any(driver, {"siw", "i40iw", "cxgb", "erdma"})) return Fabric::iwarp;
  return link_layer == LinkLayer::ethernet || driver == "rxe" ? Fabric::roce : Fabric::ib;
}

void sort_ports(std::vector<Port>& ports) {
  std::sort(ports.begin(), ports.end(), [](const Port& a, const Port& b) {
    return a.device == b.device ? a.number < b.number : natural_less(a.device, b.device);
  });
}

}  // namespace fabric_check
