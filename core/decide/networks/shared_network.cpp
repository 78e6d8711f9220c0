#include "core/decide/networks/shared_network.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace fabric_check {
namespace {

// The networks of one group of identical nodes.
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

// The offer whose widest network most nodes share. In a tie an Active network wins, and then the wider one.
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

// A subnet manager's LID is only a label. So if identical cards are on a network that the usual node does not have,
// assume that they are on the usual node's network. The echoes then show whether they are.
void add_stand_ins(Offer& offer, const Offer& usual, bool should_be_everywhere) {
  for (const Network& own : offer.all) {
    const bool is_another =
        !own.unplaced && counterparts(usual.widest, {own}).empty() && !counterparts(usual.all, {own}).empty();
    if (own.make != usual.widest.front().make || is_another || has_network(offer.taken, own.name)) continue;
    const bool works = own.active && own.tier == Tier::rails;
    const bool is_spare =
        !offer.widest.empty() && offer.widest.front().make == own.make && own.ports <= offer.widest.front().ports;
    const bool fits = offer.taken.empty() ? works || (should_be_everywhere && !is_spare)
                                          : works && ports_in(offer.taken) + own.ports <= ports_in(usual.widest);
    if (fits) offer.taken.push_back(own);
  }
}

// Looks for a subnet that all nodes have. The main network of one type of node may be the storage fabric of another
// type. A subnet that is no node's main network is taken only after the main networks have failed to meet.
void take_common_subnet(std::vector<Offer>& offers, const Offer& usual, bool takes_lesser) {
  const auto is_unlike = [&](const Offer& offer) {
    return ports_in(offer.all) != ports_in(usual.all) || offer.all.front().make != usual.all.front().make;
  };
  for (const Network& network : usual.all) {
    const auto has_it = [&](const Offer& offer) { return !counterparts(offer.all, {network}).empty(); };
    const auto owns_it = [&](const Offer& offer) { return !counterparts(offer.widest, {network}).empty(); };
    if (!network.active || !std::ranges::all_of(offers, has_it)) continue;
    if (!std::ranges::any_of(offers, owns_it) && !(takes_lesser && std::ranges::any_of(offers, is_unlike))) continue;
    for (Offer& offer : offers) offer.taken = counterparts(offer.all, {network});
    return;
  }
}

void take_networks(std::vector<Offer>& offers, Fabric kind, const Choice& choice) {
  const Offer* usual = usual_offer(offers);
  if (usual == nullptr) return;
  int lead = 0;  // The number of nodes that have a network, minus the number that have none.
  for (const Offer& offer : offers) lead += offer.widest.empty() ? -offer.count : offer.count;
  const bool has_subnets = traits_of(kind).has_subnet_manager();
  bool some_lack_it = choice.meets_on_lesser;
  for (Offer& offer : offers) {
    offer.taken = counterparts(offer.all, usual->widest);
    // On Ethernet, different cards may well reach each other.
    if (!offer.taken.empty() && !has_subnets) add_networks(offer.taken, offer.widest);
    add_stand_ins(offer, *usual, usual->widest.front().tier == Tier::rails && lead >= 0);
    some_lack_it = some_lack_it || offer.taken.empty();
    if (offer.taken.empty()) offer.taken = offer.widest;
  }
  if (some_lack_it && has_subnets) take_common_subnet(offers, *usual, choice.meets_on_lesser);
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
  take_networks(offers, kind, choice);

  SharedNetwork shared;
  std::set<std::string> names;
  for (Offer& offer : offers) {
    const Profile& node = *offer.node;
    if (node.expects(kind)) add_networks(offer.taken, offer.widest.empty() ? offer.all : offer.widest);
    add_unplaced(offer.all, offer.taken);
    for (const Network& network : offer.taken) names.insert(network.name);
    shared.gbps = std::max(shared.gbps, width_of(offer.taken));
    if (!offer.taken.empty()) continue;
    // The node should have the network if the ports that it passed on are gone.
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
