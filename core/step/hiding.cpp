#include "core/step/hiding.hpp"

#include <algorithm>
#include <array>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

bool is_left_out(const Settlement& node, const PortStatus& port) {
  return port.state == PortState::active && (port.role == Role::job || port.silent) && !node.usable.empty() &&
         !contains(node.usable, port.label());
}

}  // namespace

std::vector<std::string> devices_to_hide(const Settlement& node) {
  // EFA's libraries count its devices, and the other fabrics' do not go through verbs.
  constexpr std::array fabrics{Fabric::ib, Fabric::roce, Fabric::iwarp};
  std::vector<std::string> devices;
  for (const PortStatus& port : node.ports) {
    const auto is_in_use = [&](const PortStatus& other) {
      return other.device == port.device && other.state == PortState::active && !is_left_out(node, other);
    };
    if (is_left_out(node, port) && contains(fabrics, port.fabric) && std::ranges::none_of(node.ports, is_in_use) &&
        !contains(devices, port.device))
      devices.push_back(port.device);
  }
  return devices;
}

HiddenDevices hidden_by(const PlacedResult& prologs, const Options& options) {
  HiddenDevices hidden;
  if (!prologs.verdict().verified() || !allows_hiding(options)) return hidden;
  for (const auto& [node, ranks] : prologs.verdict().nodes) {
    const std::vector<std::string> devices = devices_to_hide(node);
    for (const std::string& host : devices.empty() ? Hosts{} : hosts_of(prologs.hosts, ranks)) hidden[host] = devices;
  }
  return hidden;
}

bool has_unshared_automounts(std::string_view mount_table) {
  return std::ranges::any_of(split(mount_table, '\n'), [](std::string_view line) {
    const auto has = [&](const char* text) { return line.find(text) != std::string_view::npos; };
    return has(" - autofs ") && !has(" shared:") && !has(" master:");
  });
}

LeftOutPorts left_out_ports(const PlacedResult& placed, const HiddenDevices& hidden) {
  LeftOutPorts left_out;
  for (const auto& [node, ranks] : placed.verdict().nodes) {
    std::vector<std::string> devices;
    for (const PortStatus& port : node.ports) {
      if (is_left_out(node, port)) devices.push_back(port.device);
    }
    for (const int rank : devices.empty() ? std::vector<int>{} : ranks.list()) {
      const auto own = hidden.find(placed.hosts.at(rank));
      const auto is_hidden = [&](const std::string& one) { return own != hidden.end() && contains(own->second, one); };
      (std::ranges::all_of(devices, is_hidden) ? left_out.hidden : left_out.in_reach).insert(rank);
    }
  }
  return left_out;
}

}  // namespace fabric_check
