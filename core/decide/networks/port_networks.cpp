#include "core/decide/networks/port_networks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/decide/networks/port_use.hpp"

namespace fabric_check {
namespace {

using Members = std::map<std::string, std::vector<PortFacts*>>;  // By network.

// A single card of another make joins a network of at least this many rails, since it may be a replacement.
constexpr std::size_t rails_that_take_a_stranger = 3;

void leave_unplaced(PortFacts& port) {
  port.use = PortUse::unplaced;
  port.network = fmt::format("{} unplaced {}", name_of(port.fabric), port.make());
}

bool shows_its_network(const Inventory& inventory, const Port& port, PortUse use, const PortRecord* past) {
  if (is_internal(use)) return true;
  const bool remembered = past != nullptr && !past->network.empty();
  if (traits_of(port.fabric).has_subnet_manager())
    return port.active() || (!remembered && has_address(inventory, port));
  // A rail that has lost its address is still a rail.
  if (remembered && (use == PortUse::unaddressed || use == PortUse::no_gid) && past->use != use) return false;
  return port.has_link() || use != PortUse::data;
}

std::string network_name(const Inventory& inventory, const Port& port, const PortFacts& facts) {
  const std::string_view kind = name_of(port.fabric);
  const FabricTraits& traits = traits_of(port.fabric);
  // The subnet manager of an internal port differs on every node.
  if (is_internal(facts.use)) return fmt::format("{} {}", kind, name_of(facts.use));
  if (traits.has_subnet_manager()) {
    return fmt::format("{} {}{}", kind, subnet_of(inventory, port), facts.use == PortUse::own_subnet ? "/own" : "");
  }
  if (!traits.is_on_ip()) return std::string{kind};
  const bool bonded = port.device.find("bond") != std::string::npos;
  return fmt::format("{} {}{} {} {:g}", kind, name_of(facts.use), bonded ? " bond" : "", facts.make(),
                     facts.full_rate_gbps);
}

Members members_of(std::vector<PortFacts>& ports) {
  Members members;
  for (PortFacts& port : ports) {
    if (!port.network.empty()) members[port.network].push_back(&port);
  }
  return members;
}

// Whether the ports in `few`, which seem to have a network of their own, belong to the network of `many`.
bool belong_with(const Members::value_type& few, const Members::value_type& many) {
  const PortFacts& one = *few.second.front();
  const PortFacts& other = *many.second.front();
  if (&few == &many || one.fabric != other.fabric || one.use != other.use || few.second.size() > many.second.size())
    return false;
  // A dead port cannot ask for its subnet manager's GUID, so its network has a shorter name.
  if (traits_of(one.fabric).has_subnet_manager())
    return few.first.size() < many.first.size() && may_be_one_subnet(few.first, many.first);

  const auto is_bond = [](const std::string& network) { return network.find(" bond ") != std::string::npos; };
  if (few.second.size() > 1 || is_bond(few.first) != is_bond(many.first)) return false;
  if (one.make() == other.make()) return many.second.size() > 1 || one.full_rate_gbps < other.full_rate_gbps;
  return one.full_rate_gbps == other.full_rate_gbps && many.second.size() >= rails_that_take_a_stranger;
}

void join_strays(std::vector<PortFacts>& ports) {
  const Members members = members_of(ports);
  for (const auto& few : members) {
    const Members::value_type* host = nullptr;
    for (const auto& many : members) {
      if (belong_with(few, many) && (host == nullptr || many.second.size() > host->second.size())) host = &many;
    }
    if (host == nullptr) continue;
    for (PortFacts* port : few.second) port->network = host->second.front()->network;
  }
}

// The rate that a port shows while it is Down is stale, so prefer the rate of identical cards that have a link.
double rate_of_like_cards(const std::vector<PortFacts>& ports, const PortFacts& port) {
  double best = 0;
  for (const PortFacts& other : ports) {
    if (other.has_link() && other.fabric == port.fabric && other.make() == port.make())
      best = std::max(best, other.rate_gbps);
  }
  return best > 0 ? best : port.rate_gbps;
}

}  // namespace

void group_into_networks(const Inventory& inventory, const std::vector<const PortRecord*>& past,
                         std::vector<PortFacts>& ports) {
  for (std::size_t index = 0; index < ports.size(); ++index) {
    const Port& port = inventory.ports[index];
    PortFacts& facts = ports[index];
    const double passed_at = past[index] == nullptr ? 0 : past[index]->rate_gbps;
    facts.full_rate_gbps = std::max(port.has_link() ? port.rate_gbps : 0, passed_at);
    if (facts.full_rate_gbps == 0) facts.full_rate_gbps = rate_of_like_cards(ports, facts);
    facts.was_cabled = port.state == PortState::down && has_address(inventory, port);
    facts.use = use_of(inventory, port, facts.echoed);
    if (shows_its_network(inventory, port, facts.use, past[index]))
      facts.network = network_name(inventory, port, facts);
  }
  join_strays(ports);
  for (std::size_t index = 0; index < ports.size(); ++index) {
    if (ports[index].network.empty())
      place_by_past(past[index] == nullptr ? PortRecord{} : *past[index], past, ports, ports[index]);
  }
}

void place_by_past(const PortRecord& own, const std::vector<const PortRecord*>& past,
                   const std::vector<PortFacts>& ports, PortFacts& port) {
  if (own.network.empty()) return leave_unplaced(port);
  port.use = own.use;
  port.network = own.network;
  // A new subnet manager changes a network's name. So take the name from an Active port that was in the same network.
  for (std::size_t index = 0; index < past.size(); ++index) {
    const PortFacts& fellow = ports[index];
    if (past[index] != nullptr && past[index]->network == own.network && fellow.active() && !fellow.network.empty() &&
        !is_internal(fellow.use))
      port.network = fellow.network;
  }
}

}  // namespace fabric_check
