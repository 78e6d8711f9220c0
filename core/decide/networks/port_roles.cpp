#include "core/decide/networks/port_roles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "core/decide/networks/node_networks.hpp"

namespace fabric_check {
namespace {

// Why a port with this use is not the job's. Empty if the use is no reason.
const char* cause_in_use(PortUse use) {
  switch (use) {
    case PortUse::data:
    case PortUse::unplaced:
      return "";
    case PortUse::default_route:
      return "it has the default route";
    case PortUse::unaddressed:
      return "it has no IP address";
    case PortUse::own_subnet:
      return "its subnet manager is inside the node";
    case PortUse::unlisted:
      return "the site's rails leave it out";
    case PortUse::no_gid:
      return "it has no GID";
    case PortUse::shared_bond:
      return "it shares a bond without RoCE LAG";
    case PortUse::gpu_switch:
      return "it manages the node's own GPU switches";
    case PortUse::management_only:
      return "it only takes management packets";
    case PortUse::representor:
      return "it represents a virtual function";
  }
  return "";
}

Role role_of(const PortView& port, const Choice& choice) {
  if (is_internal(port.use)) return Role::internal;
  if (port.counts_for(choice.fabric)) return Role::job;
  return port.use == PortUse::default_route || port.use == PortUse::no_gid ? Role::management : Role::other;
}

std::string why_chosen(const NodeView& node, const PortView& port, const Choice& choice) {
  if (choice.asked) return "the job asks for this fabric";
  if (port.named) return "the site names it as a rail";
  if (node.expects(port.fabric)) return "the site expects this fabric";
  if (port.use == PortUse::unplaced) return "it has the same chip as the job's other ports";
  if (node.guest) return "the network that all nodes have";
  return port.incidental() ? "there is no better network" : fmt::format("the widest {} network", name_of(port.fabric));
}

std::string why_left_aside(const NodeView& node, const PortView& port, const Choice& choice) {
  if (port.ignored && !is_internal(port.use))
    return port.withheld() ? "the job was not given it" : "the site ignores it";
  if (rests(node, port, choice) || contains(choice.passed_over, port.network)) return "it has never had a reply";
  if (std::string cause = cause_in_use(port.use); !cause.empty()) return cause;
  if (port.use == PortUse::unplaced) return port.has_link() ? "it has no subnet manager" : "it has no link";
  if (port.fabric != choice.fabric) return fmt::format("the job's fabric is {}", name_of(choice.fabric));
  return node.guest ? "not all nodes have this network" : "a narrower network";
}

// A name such as "ib-1". The job's networks get the lowest numbers.
std::string network_number(const NodeView& node, const PortView& port) {
  if (port.use == PortUse::unplaced) return "unknown";
  const auto order_of = [&](const PortView& one) {
    const auto is_kept = [&](const PortView& other) { return !other.aside && other.network == one.network; };
    return std::tuple{std::none_of(node.ports.begin(), node.ports.end(), is_kept), one.use, one.network};
  };
  std::set<std::string> earlier;
  for (const PortView& other : node.ports) {
    if (other.fabric != port.fabric || other.use == PortUse::unplaced || other.network == port.network) continue;
    if (order_of(other) < order_of(port)) earlier.insert(other.network);
  }
  return fmt::format("{}-{}", name_of(port.fabric), earlier.size() + 1);
}

}  // namespace

bool is_unused_rail(const NodeView& node, const PortView& port, const Choice& choice) {
  if (port.fabric != choice.fabric || !rests(node, port, choice)) return false;
  const auto size_of = [&](const PortView& one) {
    return std::ranges::count(node.ports, one.network, &PortView::network);
  };
  // Each rail may be a subnet of its own. The port is then a rail if its subnet is built the same as a working one.
  const auto is_its_like = [&](const PortView& other) {
    return other.counts_for(choice.fabric) && other.make() == port.make() && size_of(other) == size_of(port);
  };
  return contains(choice.networks, port.network) || std::ranges::any_of(node.ports, is_its_like);
}

std::vector<PortStatus> describe_ports(const NodeView& node, const Choice& choice) {
  std::vector<PortStatus> ports;
  for (const PortView& port : node.ports) {
    const Role role = role_of(port, choice);
    ports.push_back({port.device, port.number, port.state, port.link_layer, port.fabric, port.rate_gbps,
                     network_number(node, port), role,
                     role == Role::job ? why_chosen(node, port, choice) : why_left_aside(node, port, choice)});
    if (role == Role::job && port.position >= 0) ports.back().rail = port.position;
    ports.back().silent = is_unused_rail(node, port, choice);
  }
  return ports;
}

}  // namespace fabric_check
