// Turns the state of the nodes' own ports into facts: no link, no access, or less than the site expects.
#include <algorithm>
#include <map>

#include "core/base/tally.hpp"
#include "core/checks/itself/itself.hpp"
#include "core/checks/links/links.hpp"
#include "core/decide/evidence/evidence.hpp"

namespace fabric_check {
namespace {

using PortList = std::vector<const PortView*>;

PortList ports_where(const NodeView& profile, Fabric fabric, const auto& holds) {
  PortList ports;
  for (const PortView& port : profile.ports) {
    if (port.counts_for(fabric) && holds(port)) ports.push_back(&port);
  }
  return ports;
}

PortList active_ports(const NodeView& profile, Fabric fabric) {
  return ports_where(profile, fabric, [](const PortView& port) { return port.active(); });
}

// The ports that should be Active and are not. These are the ports that have a link, had one, or are relied on. If
// there are none and the node is short of ports, any port that is not Active may be the missing one.
PortList missed_ports(const NodeView& profile, Fabric fabric, bool short_of_ports) {
  PortList known = ports_where(profile, fabric, [&](const PortView& port) {
    // A subnet manager gives an address only to a port that has a link.
    const bool had_link = port.was_cabled && (traits_of(fabric).has_subnet_manager() || is_odd_one_out(profile, port));
    return !port.active() && (port.has_link() || port.relied_on() || had_link);
  });
  const auto is_gone = [&](const PortView& port) { return port.counts_for(fabric); };
  if (!known.empty() || !short_of_ports || std::any_of(profile.missing.begin(), profile.missing.end(), is_gone))
    return known;
  known = ports_where(profile, fabric, [](const PortView& port) { return port.was_cabled; });
  return known.empty() ? ports_where(profile, fabric, [](const PortView& port) { return !port.active(); }) : known;
}

// Nodes have the same shape if they have the same number of ports, of the same make, on the job's network.
std::pair<std::string, std::size_t> shape_of(const NodeView& profile, Fabric fabric) {
  const PortList ports = ports_where(profile, fabric, [](const PortView& /*any*/) { return true; });
  return {ports.empty() ? "" : ports.front()->make(), ports.size()};
}

bool any_in_state(const PortList& ports, PortState state) {
  return std::any_of(ports.begin(), ports.end(), [&](const PortView* port) { return port->state == state; });
}

// The job's nodes of one shape.
class LikeNodes {
 public:
  void add(const Group<NodeView>& nodes, Fabric fabric) {
    const PortList active = active_ports(nodes.value, fabric);
    counts_.add(active.size(), nodes.ranks);
    most_ = std::max(most_, active.size());
    for (const PortView* port : active) active_on_[port->bus_order] += nodes.ranks.size();
  }

  // If many nodes each lack a different port, the usual count is too low as well. So a node is also short if it lacks a
  // port that most nodes have Active, provided that some node has more Active ports.
  [[nodiscard]] bool have_more_than(const NodeView& node, Fabric fabric) const {
    const std::size_t own = active_ports(node, fabric).size();
    const auto is_active_on_most = [&](const PortView& port) {
      const auto found = active_on_.find(port.bus_order);
      return !port.active() && found != active_on_.end() && 2 * found->second > counts_.total();
    };
    return own < most_ && (own < counts_.usual() || !ports_where(node, fabric, is_active_on_most).empty());
  }

 private:
  Tally<std::size_t> counts_;  // The nodes' numbers of Active ports.
  std::size_t most_ = 0;
  std::map<int, int> active_on_;  // For each place on the bus, how many nodes have that port Active.
};

class NodePorts {
 public:
  NodePorts(const Evidence& evidence, const Group<NodeView>& nodes, Assessment& assessment)
      : evidence_(evidence), node_(nodes.value), ranks_(nodes.ranks), assessment_(assessment) {}

  void assess_links(Fabric fabric, const LikeNodes& like = {}) {
    const std::size_t active = active_ports(node_, fabric).size();
    const PortList missed = missed_ports(node_, fabric, active == 0 || like.have_more_than(node_, fabric));
    if (active == 0) {
      judge(missed.empty() ? Lack::any_port : Lack::needed_ports, fabric, missed, 1);
    } else if (!missed.empty()) {
      judge(Lack::spare_ports, fabric, missed, 1);
    }
  }

  // Returns true if the node breaks the expectation. A node with no Active port at all is left to assess_links().
  bool assess_expectation(const Expectation& expect, Fabric fabric) {
    const std::size_t active = active_ports(node_, fabric).size();
    const auto wanted = static_cast<std::size_t>(expect.ports);
    if (active == 0) return false;
    if (active < wanted) {
      const PortList missed = missed_ports(node_, fabric, true);
      const bool all_down = std::all_of(missed.begin(), missed.end(),
                                        [](const PortView* port) { return port->state == PortState::down; });
      judge(all_down ? Lack::expected_ports : Lack::needed_ports, fabric, missed, wanted);
      return true;
    }
    const PortList slow = ports_where(node_, fabric, [&](const PortView& port) {
      return port.active() && port.rate_gbps > 0 && port.rate_gbps < expect.min_rate_gbps;
    });
    if (active - slow.size() >= wanted) return false;
    judge(Lack::expected_rate, fabric, slow, wanted);
    return true;
  }

  void assess_access(Fabric fabric) {
    const bool another_remains = !ready_ports(node_, fabric).empty();
    for (const PortView* port : active_ports(node_, fabric)) {
      if (!port->access) continue;
      const bool harmless = another_remains && ((port->incidental() && !node_.expects(fabric)) || port->withheld());
      const bool needed = port->passed_before || node_.expects(fabric);
      const Denial denial{node_, *port, *port->access, harmless, !harmless && needed && port->access->everybody};
      run_checks(&Check::on_denial, denial, ranks_, assessment_);
    }
  }

 private:
  // Whether at least half of the nodes have this many Active ports. Always true for a node that is checked alone, which
  // has no peers to show an outage. Such a node never has `peers_have_more`, so `port-init` cannot drain it.
  [[nodiscard]] bool peers_have(Fabric fabric, std::size_t ports) const {
    const Grouped<NodeView>& profiles = evidence_.view.nodes;
    const auto has_enough = [&](const NodeView& peer) { return active_ports(peer, fabric).size() >= ports; };
    return evidence_.job.size() == 1 || 2 * ranks_where(profiles, has_enough).size() >= ranks_in(profiles).size();
  }

  void judge(Lack lack, Fabric fabric, const PortList& ports, std::size_t wanted) {
    if (lack == Lack::needed_ports && any_in_state(ports, PortState::unknown)) {
      assessment_.incomplete = true;
      return assessment_.report(incomplete_check("the state of a port could not be read"), ranks_);
    }
    const auto has_passed_here = [&](const PortView& port) { return port.fabric == fabric && port.passed_before; };
    const bool lost_them_all =
        has_passed(node_, fabric) && std::none_of(node_.ports.begin(), node_.ports.end(), has_passed_here);
    const bool relied_on = node_.expects(fabric) || lost_them_all ||
                           !ports_where(node_, fabric, has_passed_here).empty() ||
                           std::any_of(node_.missing.begin(), node_.missing.end(),
                                       [&](const PortView& port) { return port.counts_for(fabric); });
    const bool peers_have_more = evidence_.job.size() > 1 && peers_have(fabric, active_ports(node_, fabric).size() + 1);
    const Shortfall shortfall{lack,           node_, ranks_, fabric, ports, relied_on, peers_have(fabric, wanted),
                              peers_have_more};
    run_checks(&Check::on_shortfall, shortfall, ranks_, assessment_);
  }

  const Evidence& evidence_;
  const NodeView& node_;
  const RankSet& ranks_;
  Assessment& assessment_;
};

}  // namespace

void assess_ports(const Evidence& evidence, Assessment& assessment) {
  const Grouped<NodeView>& profiles = evidence.view.nodes;
  std::map<std::pair<std::string, std::size_t>, LikeNodes> by_shape;
  for (const Group<NodeView>& nodes : profiles)
    by_shape[shape_of(nodes.value, evidence.fabric)].add(nodes, evidence.fabric);

  for (const Group<NodeView>& nodes : profiles) {
    NodePorts ports{evidence, nodes, assessment};
    bool breaks_expect = false;
    if (const std::optional<Expectation>& expect = nodes.value.expect) {
      const Fabric kind = expect->fabric.value_or(evidence.fabric);
      // The expectation does not apply to a job that asks for another fabric.
      if (kind != Fabric::tcp && (!evidence.asked || evidence.fabric == kind)) {
        breaks_expect = ports.assess_expectation(*expect, kind);
        if (kind != evidence.fabric) ports.assess_links(kind);
      }
    }
    if (evidence.fabric == Fabric::tcp) continue;
    if (!breaks_expect) ports.assess_links(evidence.fabric, by_shape[shape_of(nodes.value, evidence.fabric)]);
    ports.assess_access(evidence.fabric);
  }
}

}  // namespace fabric_check
