#include "core/decide/networks/lost_rails.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/decide/site_policy.hpp"

namespace fabric_check {
namespace {

// A node may have no record of a port that it lacks. The position of its peers' port with that name is then used.
std::optional<int> position_of(const Grouped<NodeView>& nodes, const NodeView& node, const std::string& label,
                               Fabric fabric) {
  const auto in = [&](const NodeView& one) {
    const PortView* port = port_named(one, label);
    return port != nullptr && port->counts_for(fabric) && port->position >= 0 ? std::optional{port->position}
                                                                              : std::nullopt;
  };
  std::optional<int> position = in(node);
  for (auto peer = nodes.begin(); !position && peer != nodes.end(); ++peer) position = in(peer->value);
  return position;
}

// Whether the echoes fail to remove a lost rail from the other nodes. Where rails are apart, both ends of a pair lose
// the rail. Where rails are joined, only one end does. With no echoes at all, no end does.
bool echoes_hide_rails(const RoundView& view) {
  const auto passed = [](const EndResult& end) { return std::popcount(end.passed()); };
  return !view.any_echoes([](const EdgeResult& /*any*/) { return true; }) ||
         view.any_echoes([&](const EdgeResult& edge) { return passed(edge.prober) != passed(edge.target); });
}

int most_rails(const Grouped<NodeView>& nodes, Fabric fabric) {
  std::size_t most = 0;
  for (const auto& [node, ranks] : nodes) most = std::max(most, ready_ports(node, fabric).size());
  return static_cast<int>(most);
}

int fewest_rails(const Grouped<NodeView>& nodes, Fabric fabric, const std::set<int>& lost) {
  const auto remains = [&](const PortView& port) { return port.ready_for(fabric) && !lost.contains(port.position); };
  std::set<std::ptrdiff_t> counts;
  for (const auto& [node, ranks] : nodes) counts.insert(std::count_if(node.ports.begin(), node.ports.end(), remains));
  // Zero if all nodes keep the same number of rails, because no node then needs a limit.
  return counts.size() > 1 ? static_cast<int>(*counts.begin()) : 0;
}

std::vector<int> silent_positions(const Grouped<NodeView>& nodes, const Grouped<Finding>& findings,
                                  const Choice& choice) {
  std::map<int, RankSet> silent;
  for (const auto& [node, ranks] : nodes) {
    for (const PortView& port : node.ports) {
      if (!port.active() || port.echoed || !contains(choice.networks, port.network)) continue;
      const auto names_it = [&](const Finding& finding) {
        return finding.port == port.label() &&
               (checks::port_unreachable.made(finding) || checks::rail_left_out.made(finding));
      };
      silent[port.position].merge(port.unused && port.aside ? ranks : ranks.within(ranks_where(findings, names_it)));
    }
  }
  std::vector<int> positions;
  for (const auto& [position, ranks] : silent) {
    if (ranks == ranks_in(nodes)) positions.push_back(position);
  }
  return positions;
}

}  // namespace

void note_lost_rails(const RoundView& view, const Grouped<Finding>& findings, Choice& choice) {
  // Nodes store silent rails as unused, so set them only after a full wait. One ping is too weak a proof.
  const bool waited = !view.any_port([](const PortView& port) { return port.benched; }) &&
                      !view.any_echoes([](const EdgeResult& edge) { return edge.known_loss; });
  if (waited) choice.silent_rails = silent_positions(view.nodes, findings, choice);

  std::set<int> lost;
  for (const auto& [finding, named] : findings) {
    if (finding.severity != Severity::warning || !is_lost_rail(finding)) continue;
    for (const auto& [node, ranks] : view.nodes) {
      if (ranks.within(named).empty()) continue;
      if (const auto position = position_of(view.nodes, node, finding.port, choice.fabric)) lost.insert(*position);
    }
  }
  choice.has_lost_rail = !lost.empty();
  const auto shows = [&](Across across) {
    return view.any_echoes([&](const EdgeResult& edge) { return edge.across == across; });
  };
  // A late echo also causes pings across rails. Their result must not change a healthy job's variables.
  const bool matters = choice.has_lost_rail || view.round->plan.tries_across;
  choice.rails_apart = matters && shows(Across::apart) && !shows(Across::joined);
  choice.fewest_rails = fewest_rails(view.nodes, choice.fabric, lost);
  if (!echoes_hide_rails(view)) return;
  const int left = most_rails(view.nodes, choice.fabric) - static_cast<int>(lost.size());
  if (lost.empty() || left < 1) return;
  choice.lost_rails = {lost.begin(), lost.end()};
  choice.rails_left = left;
  choice.ports_left_out = true;
}

std::vector<std::string> on_lost_rails(const NodeView& node, const std::vector<std::string>& working,
                                       const Choice& choice) {
  std::vector<std::string> surplus;
  for (const PortView& port : node.ports) {
    const bool has_too_many = std::ssize(working) - std::ssize(surplus) > choice.rails_left;
    if (has_too_many && contains(choice.lost_rails, port.position) && contains(working, port.label()))
      surplus.push_back(port.label());
  }
  return surplus;
}

std::vector<std::string> usable_ports(const NodeView& node, std::vector<std::string> working, const Choice& choice) {
  if (!traits_of(choice.fabric).needs_equal_rails) return working;
  for (const std::string& label : on_lost_rails(node, working, choice)) std::erase(working, label);
  return working;
}

}  // namespace fabric_check
