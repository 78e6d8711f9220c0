#include "core/decide/networks/shared_network.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace fabric_check {
namespace {

// Some like nodes.
struct Offer {
  const Profile* node = nullptr;
  int count = 0;
  Networks all;
  Networks widest;
  Networks taken;
};

Networks networks_where(Networks networks, const auto& holds) {
  std::erase_if(networks, [&](const Network& network) { return !holds(network); });
  return networks;
}

Networks counterparts(const Networks& all, const Networks& wanted) {
  return networks_where(all, [&](const Network& own) {
    return own.relied_on && std::any_of(wanted.begin(), wanted.end(),
                                        [&](const Network& other) { return may_be_one_subnet(own.name, other.name); });
  });
}

// Cards like the other nodes' that are on no network that we can tell: they should be on theirs.
Networks stand_ins(const Networks& all, const Network& usual) {
  return networks_where(all, [&](const Network& own) {
    return own.model == usual.model && (!own.active || own.tier == Tier::incidental);
  });
}

void add_networks(Networks& networks, const Networks& more) {
  for (const Network& network : more) {
    if (!has_network(networks, network.name)) networks.push_back(network);
  }
}

int ports_in(const Networks& networks) {
  int ports = 0;
  for (const Network& network : networks) ports += network.ports;
  return ports;
}

// That of most nodes. One that works goes first, and then the wider.
const Offer* usual_offer(const std::vector<Offer>& offers) {
  std::map<std::string, int> votes;
  for (const Offer& offer : offers) {
    if (!offer.widest.empty()) votes[offer.widest.front().name] += offer.count;
  }
  const auto merit = [&](const Offer& offer) {
    const Network& first = offer.widest.front();
    return std::tuple{votes[first.name], first.active, width_of(offer.widest), first.name};
  };
  const Offer* usual = nullptr;
  for (const Offer& offer : offers) {
    if (!offer.widest.empty() && (usual == nullptr || merit(offer) > merit(*usual))) usual = &offer;
  }
  return usual;
}

// Nodes of two sorts may meet on the storage fabric of one of them.
void take_common_subnet(std::vector<Offer>& offers, const Offer& usual) {
  for (const Network& network : usual.all) {
    const auto has_it = [&](const Offer& offer) { return !counterparts(offer.all, {network}).empty(); };
    if (!network.active || !std::all_of(offers.begin(), offers.end(), has_it)) continue;
    for (Offer& offer : offers) offer.taken = counterparts(offer.all, {network});
    return;
  }
}

void take_networks(std::vector<Offer>& offers, Fabric kind) {
  const Offer* usual = usual_offer(offers);
  if (usual == nullptr) return;
  int nodes = 0;
  int having = 0;
  for (const Offer& offer : offers) {
    nodes += offer.count;
    having += offer.widest.empty() ? 0 : offer.count;
  }
  const bool should_be_everywhere = usual->widest.front().tier == Tier::rails && 2 * having >= nodes;
  const bool has_subnets = traits_of(kind).has_subnet_manager();
  bool some_lack_it = false;
  for (Offer& offer : offers) {
    offer.taken = counterparts(offer.all, usual->widest);
    // On Ethernet, unlike cards may well reach each other.
    if (!offer.taken.empty() && !has_subnets) add_networks(offer.taken, offer.widest);
    // A dead port cannot ask for its manager's GUID, and so its node takes two planes for one.
    if (!offer.taken.empty() && ports_in(offer.taken) < ports_in(usual->widest) &&
        ports_in(offer.widest) == ports_in(usual->widest))
      add_networks(offer.taken, offer.widest);
    if (offer.taken.empty() && should_be_everywhere) {
      offer.taken = stand_ins(offer.all, usual->widest.front());
      // A spare port does not stand for a network beside ports of its model that work.
      if (!offer.widest.empty() && offer.widest.front().model == usual->widest.front().model) {
        std::erase_if(offer.taken, [&](const Network& idle) { return idle.ports <= offer.widest.front().ports; });
      }
    }
    if (!offer.taken.empty()) continue;
    offer.taken = offer.widest;
    some_lack_it = true;
  }
  if (some_lack_it && has_subnets) take_common_subnet(offers, *usual);
}

}  // namespace

SharedNetwork shared_network(const Grouped<Profile>& profiles, Fabric kind, const Choice& choice, Tier best,
                             Tier worst) {
  std::vector<Offer> offers;
  for (const auto& [node, ranks] : profiles) {
    Offer& offer = offers.emplace_back(Offer{&node, ranks.size(), networks_of(node, kind, choice)});
    for (const Tier tier : {best, Tier::rails, Tier::incidental, Tier::unreliable}) {
      if (offer.widest.empty() && tier <= worst) offer.widest = widest_networks(kind, offer.all, tier);
    }
  }
  take_networks(offers, kind);

  SharedNetwork shared;
  std::set<std::string> names;
  for (Offer& offer : offers) {
    const Profile& node = *offer.node;
    if (node.expects(kind)) add_networks(offer.taken, offer.widest.empty() ? offer.all : offer.widest);
    add_unplaced(offer.all, offer.taken);
    for (const Network& network : offer.taken) names.insert(network.name);
    shared.gbps = std::max(shared.gbps, width_of(offer.taken));
    if (!offer.taken.empty()) continue;
    // The ports that it passed on are gone.
    const bool misses_it = offer.all.empty() && has_passed(node, kind) &&
                           std::none_of(node.ports.begin(), node.ports.end(), [&](const PortFacts& port) {
                             return port.fabric == kind && port.passed_before;
                           });
    shared.on_all_nodes = shared.on_all_nodes && (misses_it || node.expects(kind));
  }
  shared.names = {names.begin(), names.end()};
  return shared;
}

}  // namespace fabric_check
