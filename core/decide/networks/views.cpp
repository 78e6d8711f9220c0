#include "core/decide/networks/views.hpp"

#include <map>

#include "core/base/text.hpp"
#include "core/checks/links/links.hpp"
#include "core/checks/traffic/traffic.hpp"
#include "core/decide/networks/job_network.hpp"
#include "core/decide/networks/shared_network.hpp"

namespace fabric_check {
namespace {

// Numbers the ports in bus order, which is the same on identical nodes whatever the devices are named. A spare port
// gets no position.
void give_positions(const NodeView& node, std::vector<PortView*> ports, const std::vector<std::string>& chosen) {
  std::ranges::stable_sort(ports, {}, &PortView::bus_order);
  std::map<std::string, int> counts;  // The chosen networks are counted as one.
  for (PortView* port : ports) {
    if (port->has_link() || port->relied_on() || port->was_cabled || is_odd_one_out(node, *port))
      port->position = counts[contains(chosen, port->network) ? "" : port->network]++;
  }
}

void keep_networks(NodeView& node, Fabric kind, const std::vector<std::string>& chosen, const Choice& choice) {
  std::vector<PortView*> ports;
  for (auto* list : {&node.ports, &node.missing}) {
    for (PortView& port : *list) {
      if (port.fabric != kind) continue;
      port.aside = is_internal(port.use) || rests(node, port, choice) || !contains(chosen, port.network);
      ports.push_back(&port);
    }
  }
  give_positions(node, std::move(ports), chosen);
}

// The networks of that kind that the node would use by itself.
std::vector<std::string> own_networks(const Grouped<Profile>& alone, Fabric kind, const Choice& terms, Tier worst) {
  const Profile& node = alone.front().value;
  std::vector<std::string> names = shared_network(alone, kind, terms, Tier::rails, worst).names;
  // If no network works, keep the ports that are Down or in an unknown state, so that a finding can name them.
  for (const Network& network : names.empty() ? networks_of(node, kind, terms) : Networks{}) {
    const auto is_unread = [&](const PortFacts& port) {
      return port.state == PortState::unknown && port.network == network.name;
    };
    if (network.unplaced || std::ranges::any_of(node.ports, is_unread)) names.push_back(network.name);
  }
  return names;
}

// Benches only the ports that were degraded for lost echoes: a port that lost its link and has it again is probably
// repaired. A node with no other rail benches nothing, because it loses nothing by waiting.
void bench_degraded_ports(NodeView& node) {
  const auto is_dead = [](const PortView& port) { return is_lost_echo({.code = port.degraded}); };
  const auto works = [&](const PortView& port) { return port.ready_for(node.fabric) && !is_dead(port); };
  if (std::ranges::none_of(node.ports, works)) return;
  for (PortView& port : node.ports) port.benched = port.ready_for(node.fabric) && is_dead(port);
}

}  // namespace

NodeView view_of(const Profile& node, const std::optional<Choice>& choice, bool benches_degraded) {
  const Grouped<Profile> alone{{node, RankSet::of(0)}};
  const Choice own = choose_network(alone, {.revived = choice && choice->retries_silent && !choice->asked});
  const Choice& job = choice ? *choice : own;
  NodeView view{node, {}, {}, job.fabric};
  for (const PortFacts& port : node.ports) view.ports.push_back({port});
  for (const PortFacts& port : node.missing) view.missing.push_back({port});

  const bool has_chosen = port_where(node, [&](const PortFacts& port) { return contains(job.networks, port.network); });
  for (const Fabric kind : rdma_fabrics) {
    if (!has_kind(node, kind)) continue;
    const bool is_jobs = kind == job.fabric;
    const Choice& terms = is_jobs ? job : own;
    const Tier worst = is_jobs && job.asked ? Tier::unreliable : Tier::incidental;
    keep_networks(view, kind, is_jobs && has_chosen ? job.networks : own_networks(alone, kind, terms, worst), terms);
  }
  const auto is_own = [&](const PortView& port) {
    return port.counts_for(job.fabric) && contains(own.networks, port.network);
  };
  const bool at_home = own.fabric == job.fabric && (!has_chosen || port_where(view, is_own) != nullptr);
  view.guest = job.fabric != Fabric::tcp && !at_home;
  view.unclear = !view.guest && own.fabric != Fabric::tcp && !node.expect &&
                 are_rivals(widest_networks(own.fabric, networks_of(node, own.fabric, own), Tier::rails));
  if (benches_degraded) bench_degraded_ports(view);
  return view;
}

RoundView view_of(const Round& round, const Choice& choice) {
  RoundView view{&round, choice.fabric};
  const Plan& plan = round.plan;
  for (const auto& [profile, ranks] : round.summary.profiles) {
    view.nodes.push_back({view_of(profile, choice, plan.benches_degraded), ranks});
    const auto probed = ready_ports(view_of(profile, plan.choice, plan.benches_degraded), choice.fabric);
    if (probed != ready_ports(view.nodes.back().value, choice.fabric)) view.probed_the_choice = false;
  }
  return view;
}

}  // namespace fabric_check
