#include "core/decide/networks/node_networks.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

// With at least this many planes of the same build, a slower plane has a fault and is not a different fabric.
constexpr std::size_t many_planes = 3;

Tier tier_of(const PortFacts& port) {
  if (is_unreliable(port.use)) return Tier::unreliable;
  return port.incidental() ? Tier::incidental : Tier::rails;
}

void add_port(Network& network, const PortFacts& port) {
  ++network.ports;
  network.active = network.active || port.active();
  if (!port.has_link() && !port.relied_on() && !port.was_cabled) return;
  const double gbps = std::max(port.full_rate_gbps, port.has_link() ? port.rate_gbps : 0);
  network.gbps += gbps;
  // An Ethernet port gets an address even if it never had a link, so its address does not show that it is in use.
  network.relied_on =
      network.relied_on || port.has_link() || port.relied_on() || traits_of(port.fabric).has_subnet_manager();
}

// Subnets with the same make and number of ports are the planes of one fabric.
Networks planes_of(const Network& network, const Networks& all, Fabric kind) {
  if (!traits_of(kind).has_subnet_manager()) return {network};
  Networks planes = all;
  std::erase_if(planes,
                [&](const Network& other) { return other.make != network.make || other.ports != network.ports; });
  if (planes.size() < many_planes)
    std::erase_if(planes, [&](const Network& other) { return other.gbps != network.gbps; });
  return planes;
}

}  // namespace

bool rests(const HostFacts& node, const PortFacts& port, const Choice& choice) {
  return port.unused && !choice.retries_silent && !node.expects(port.fabric);
}

Networks networks_of(const Profile& node, Fabric kind, const Choice& choice) {
  Networks networks;
  for (const auto* ports : {&node.ports, &node.missing}) {
    for (const PortFacts& port : *ports) {
      if (port.fabric != kind || port.ignored || is_internal(port.use) || rests(node, port, choice)) continue;
      const std::string& name = port.network;
      if (contains(choice.passed_over, name)) continue;
      auto own = std::find_if(networks.begin(), networks.end(), [&](const Network& one) { return one.name == name; });
      if (own == networks.end())
        own = networks.insert(own, {name, port.make(), tier_of(port), port.use == PortUse::unplaced});
      add_port(*own, port);
    }
  }
  std::sort(networks.begin(), networks.end(),
            [](const Network& a, const Network& b) { return std::tie(b.gbps, a.name) < std::tie(a.gbps, b.name); });
  return networks;
}

Networks widest_networks(Fabric kind, const Networks& all, Tier tier) {
  Networks eligible = all;
  std::erase_if(eligible, [&](const Network& network) { return network.tier != tier || !network.relied_on; });
  Networks chosen;
  double widest = 0;
  for (const Network& network : eligible) {
    // Count the ports that are Down too, so that a lost rail does not move the job to the next network.
    Networks with_lost = planes_of(network, eligible, kind);
    if (!network.unplaced) add_unplaced(all, with_lost);
    const double gbps = width_of(with_lost);
    if (gbps > widest) chosen.clear();
    if (gbps >= widest) chosen.push_back(network);
    widest = std::max(widest, gbps);
  }
  return chosen;
}

void add_unplaced(const Networks& all, Networks& chosen) {
  for (const Network& network : all) {
    const auto is_like = [&](const Network& one) {
      return one.tier == Tier::rails && (one.make == network.make || network.make.empty());
    };
    if (network.unplaced && !has_network(chosen, network.name) && std::any_of(chosen.begin(), chosen.end(), is_like))
      chosen.push_back(network);
  }
}

bool are_rivals(const Networks& widest) {
  return std::any_of(widest.begin(), widest.end(), [&](const Network& network) {
    return network.active && widest.front().active && network.gbps > 0 &&
           (network.make != widest.front().make || network.ports != widest.front().ports);
  });
}

double width_of(const Networks& networks) {
  double gbps = 0;
  for (const Network& network : networks) gbps += network.gbps;
  return gbps;
}

bool has_network(const Networks& networks, const std::string& name) {
  return std::any_of(networks.begin(), networks.end(), [&](const Network& network) { return network.name == name; });
}

}  // namespace fabric_check
