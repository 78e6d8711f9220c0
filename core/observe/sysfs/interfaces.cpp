#include "core/observe/sysfs/interfaces.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <array>
#include <bit>

#include "core/base/network.hpp"
#include "core/base/system/fd.hpp"
#include "core/base/text.hpp"
#include "core/observe/port_values.hpp"

namespace fabric_check {
namespace {

constexpr std::string_view manifest_format = "format 1";

// A router's table may be too large to read, which leaves the default unknown.
Result<std::string> routing_table(const Directory& root, const std::string& path) {
  if (!root.live()) return root.optional().text(path);
  Result<std::string> table = read_file("/" + path, Directory::max_file_bytes);
  if (!table && (errno == ENOENT || errno == EFBIG)) return "";
  return table;
}

// The interface of the first default route, which is the one with the lowest metric.
Result<std::string> default_interface(const Directory& root) {
  Result<std::string> ipv4 = routing_table(root, "proc/net/route");
  if (!ipv4) return ipv4;
  for (const std::string_view line : split(*ipv4, '\n')) {
    const auto fields = split(line, '\t');
    if (fields.size() > 7 && fields[1] == "00000000" && fields[7] == "00000000") return std::string{fields[0]};
  }
  Result<std::string> ipv6 = routing_table(root, "proc/net/ipv6_route");
  if (!ipv6) return ipv6;
  for (const std::string_view line : split(*ipv6, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() > 9 && fields[1] == "00" && fields[9] != "lo") return std::string{fields[9]};
  }
  return "";
}

bool leads_nowhere(const Directory& net, const std::string& name) {
  if (starts_with_any(name, {"docker", "virbr", "podman", "lxcbr", "lxdbr", "cni", "kube-", "nodelocaldns", "vboxnet",
                             "vmnet", "dummy", "tmfifo_net", "idrac"})) {
    return true;
  }
  const Directory members = net / (name + "/brif");
  const auto names = members.names();
  return members && std::all_of(names.begin(), names.end(), [](const std::string& member) {
           return starts_with_any(member, {"veth", "vnet", "tap"});
         });
}

bool is_link_local(const std::string& address) {
  return is_self_assigned_ipv4(address) || in_network(address, "fe80::/10");
}

bool leads_to_bmc(const Directory& net, const Interface& interface) {
  return has_only_link_local(interface) && std::ranges::any_of(interface.addresses, is_self_assigned_ipv4) &&
         (net.optional() / (interface.name + "/device")).link_name("subsystem") == "usb";
}

// "10.1.0.2/24"; empty for one that is not IP.
std::string address_text(const ifaddrs& entry) {
  if (entry.ifa_addr == nullptr || entry.ifa_netmask == nullptr) return {};
  const int family = entry.ifa_addr->sa_family;
  if (family != AF_INET && family != AF_INET6) return {};
  const auto bytes_of = [&](const sockaddr* address) {
    return reinterpret_cast<const unsigned char*>(address) +
           (family == AF_INET ? offsetof(sockaddr_in, sin_addr) : offsetof(sockaddr_in6, sin6_addr));
  };
  std::array<char, INET6_ADDRSTRLEN> host{};
  inet_ntop(family, bytes_of(entry.ifa_addr), host.data(), host.size());

  int length = 0;
  for (std::size_t i = 0; i < (family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr)); ++i) {
    length += std::popcount(bytes_of(entry.ifa_netmask)[i]);
  }
  return fmt::format("{}/{}", host.data(), length);
}

// Not from sysfs, which may be that of another network namespace.
int live_mtu(const Fd& any_socket, const std::string& name) {
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  return ioctl(any_socket.get(), SIOCGIFMTU, &request) == 0 ? request.ifr_mtu : 0;
}

Result<std::vector<Interface>> live_interfaces() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return system_failure("cannot list the network interfaces");
  const Owned<ifaddrs, freeifaddrs> list{first};
  const Fd any_socket{socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  std::map<std::string, Interface> by_name;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
      if ((entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) continue;
      if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != family) continue;
      std::string address = address_text(*entry);
      if (address.empty()) continue;
      const std::string_view label = entry->ifa_name;  // "eth0:1" is an address of eth0.
      const std::string name{label.substr(0, label.find(':'))};
      Interface& interface = by_name[name];
      if (interface.name.empty()) {
        interface = {.name = name, .mtu = live_mtu(any_socket, name), .carrier = (entry->ifa_flags & IFF_RUNNING) != 0};
      }
      interface.addresses.push_back(std::move(address));
    }
  }
  std::vector<Interface> interfaces;
  interfaces.reserve(by_name.size());
  for (auto& [name, interface] : by_name) {
    if (!has_only_link_local(interface)) std::erase_if(interface.addresses, is_link_local);
    interfaces.push_back(std::move(interface));
  }
  return interfaces;
}

std::vector<Interface> sysfs_interfaces(const Directory& net) {
  std::vector<Interface> interfaces;
  for (const std::string& name : net.names()) {
    const Directory device = net / name;
    if (!device || name == "lo") continue;
    const bool down = device.text("operstate") == "down";
    if ((device.integer("flags").value_or(down ? 0 : IFF_UP) & IFF_UP) == 0) continue;
    interfaces.push_back({.name = name,
                          .mtu = device.integer("mtu").value_or(0),
                          .carrier = device.integer("carrier").value_or(down ? 0 : 1) != 0});
  }
  return interfaces;
}

// "interface NAME MTU [carrier] [default-route] [host-local] ADDRESS..."
std::optional<Interface> parse_manifest_line(std::string_view line) {
  const auto words = split(trim(line), ' ');
  const auto mtu = words.size() >= 3 && words[0] == "interface" ? parse_integer<int>(words[2]) : std::nullopt;
  if (!mtu) return std::nullopt;
  Interface interface { .name = std::string{words[1]}, .mtu = *mtu, .carrier = false };
  for (std::size_t i = 3; i < words.size(); ++i) {
    if (words[i] == "carrier") {
      interface.carrier = true;
    } else if (words[i] == "default-route") {
      interface.default_route = true;
    } else if (words[i] == "host-local") {
      interface.host_local = true;
    } else if (network_of(words[i]).empty()) {
      return std::nullopt;
    } else {
      interface.addresses.emplace_back(words[i]);
    }
  }
  return interface;
}

Result<std::vector<Interface>> parse_manifest(std::string_view text) {
  const auto refuse = [](std::string_view line, std::string_view expected) {
    return tl::unexpected(fmt::format("{}: found '{}', expected '{}'", manifest_file, printable(line, 80), expected));
  };
  const auto lines = split(text, '\n');
  if (trim(lines.front()) != manifest_format) return refuse(lines.front(), manifest_format);
  std::vector<Interface> interfaces;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    auto interface = parse_manifest_line(lines[i]);
    if (!interface)
      return refuse(lines[i], "interface NAME MTU [carrier] [default-route] [host-local] ADDRESS/LENGTH...");
    interfaces.push_back(std::move(*interface));
  }
  return interfaces;
}

}  // namespace

bool has_only_link_local(const Interface& interface) {
  return !interface.addresses.empty() &&
         std::all_of(interface.addresses.begin(), interface.addresses.end(), is_link_local);
}

Result<std::vector<Interface>> read_interfaces(const Directory& root) {
  const std::string manifest = root.live() ? "" : root.text(manifest_file);
  if (!manifest.empty()) return parse_manifest(manifest);
  const Directory net = root / "sys/class/net";
  auto interfaces = root.live() ? live_interfaces() : sysfs_interfaces(net);
  if (!interfaces) return interfaces;
  const Result<std::string> default_name = default_interface(root);
  if (!default_name) return tl::unexpected(default_name.error());
  for (Interface& interface : *interfaces) {
    interface.default_route = interface.name == *default_name;
    interface.host_local =
        !interface.default_route && (leads_nowhere(net, interface.name) || leads_to_bmc(net, interface));
  }
  std::sort(interfaces->begin(), interfaces->end(), [](const Interface& a, const Interface& b) {
    return a.default_route != b.default_route ? a.default_route : natural_less(a.name, b.name);
  });
  return interfaces;
}

std::string format_manifest(const std::vector<Interface>& interfaces) {
  std::string text = fmt::format("{}\n", manifest_format);
  for (const Interface& interface : interfaces) {
    text += fmt::format("interface {} {}{}{}{} {}\n", interface.name, interface.mtu,
                        interface.carrier ? " carrier" : "", interface.default_route ? " default-route" : "",
                        interface.host_local ? " host-local" : "", join(interface.addresses, " "));
  }
  return text;
}

}  // namespace fabric_check
