#include "core/decide/networks/job_network.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/decide/networks/shared_network.hpp"
#include "core/model/memlock.hpp"

namespace fabric_check {
namespace {

// An Ethernet NIC may be for storage, or for TCP. The other fabrics are built for jobs.
constexpr double ethernet_lead = 4;

bool any_node(const Grouped<Profile>& profiles, const auto& holds) {
  return std::any_of(profiles.begin(), profiles.end(), [&](const Group<Profile>& group) { return holds(group.value); });
}

bool has_port(const Profile& node, const auto& holds) {
  return std::any_of(node.ports.begin(), node.ports.end(), holds);
}

// Whether a port that is unused on one node has had echoes on another node. The network then works, and the first node
// has a fault. Ports are matched by bus order, because their positions depend on the choice that is being made here.
bool silence_is_refuted(const Grouped<Profile>& profiles) {
  std::set<std::pair<std::string, int>> silent;
  for (const auto& [node, ranks] : profiles) {
    for (const PortFacts& port : node.ports) {
      if (port.unused) silent.emplace(port.network, port.bus_order);
    }
  }
  const auto refutes = [&](const PortFacts& port) {
    return port.echoed && silent.contains({port.network, port.bus_order});
  };
  return !silent.empty() && any_node(profiles, [&](const Profile& node) { return has_port(node, refutes); });
}

// If one node remembers a network as unused, pass it over on all nodes, so that the others need not wait for it.
void pass_over_silent_networks(const Grouped<Profile>& profiles, Choice& choice) {
  for (const Group<Profile>& group : profiles) {
    const Profile& node = group.value;
    for (const PortFacts& port : node.ports) {
      const auto may_work = [&](const PortFacts& other) {
        return other.network == port.network && other.active() && !rests(node, other, choice);
      };
      if (!rests(node, port, choice) || has_port(node, may_work) || contains(choice.passed_over, port.network))
        continue;
      choice.passed_over.push_back(port.network);
    }
  }
}

SharedNetwork by_request(const Grouped<Profile>& profiles, Fabric kind, const Choice& choice) {
  return shared_network(profiles, kind, choice, Tier::rails, Tier::unreliable);
}

struct Candidate {
  int precedence = 0;
  double gbps = 0;
  Fabric fabric = Fabric::tcp;
  std::vector<std::string> networks;

  [[nodiscard]] auto merit() const { return std::tuple{precedence, gbps, fabric}; }
};

enum Precedence { on_tcp, on_management, on_rails, tcp_expected, expected };

std::optional<Candidate> candidate_of(const Grouped<Profile>& profiles, Fabric kind, const Choice& choice) {
  if (!any_node(profiles, [&](const Profile& node) { return has_kind(node, kind); })) return std::nullopt;
  if (any_node(profiles, [&](const Profile& node) { return node.expects(kind); })) {
    const SharedNetwork wanted = by_request(profiles, kind, choice);
    return wanted.on_all_nodes ? std::optional{Candidate{expected, wanted.gbps, kind, wanted.names}} : std::nullopt;
  }
  const SharedNetwork rails = shared_network(profiles, kind, choice, Tier::rails, Tier::rails);
  if (rails.on_all_nodes) return Candidate{on_rails, rails.gbps, kind, rails.names};

  const auto echoed = [&](const PortFacts& port) { return port.fabric == kind && port.echoed; };
  // A node with a low memlock limit that has never had an echo was not set up for RDMA.
  if (any_node(profiles, [&](const Profile& node) { return is_too_low(node.memlock) && !has_port(node, echoed); }))
    return std::nullopt;
  const SharedNetwork rest = shared_network(profiles, kind, choice, Tier::incidental, Tier::incidental);
  return rest.on_all_nodes ? std::optional{Candidate{on_management, rest.gbps, kind, rest.names}} : std::nullopt;
}

bool beats(const Candidate& one, const Candidate& other) {
  const bool on_ip = traits_of(one.fabric).is_on_ip();
  if (one.precedence != on_rails || other.precedence != on_rails || on_ip == traits_of(other.fabric).is_on_ip())
    return one.merit() > other.merit();
  // If the other fabric's rate is not known, do not prefer Ethernet.
  const Candidate& ethernet = on_ip ? one : other;
  const Candidate& built = on_ip ? other : one;
  return on_ip == (built.gbps > 0 && ethernet.gbps >= built.gbps * ethernet_lead);
}

Candidate best_candidate(const Grouped<Profile>& profiles, const Choice& choice) {
  Candidate best{any_node(profiles, [](const Profile& node) { return node.expects(Fabric::tcp); }) ? tcp_expected
                                                                                                   : on_tcp};
  for (const Fabric kind : rdma_fabrics) {
    if (auto candidate = candidate_of(profiles, kind, choice); candidate && beats(*candidate, best))
      best = std::move(*candidate);
  }
  return best;
}

// Whether `next` may replace a network that is passed over. A job that is moved to the storage ports is very slow, and
// slows everybody's file access too.
bool may_stand_for(const Candidate& next, const Candidate& silent) {
  return silent.precedence != on_rails || (next.precedence == on_rails && 2 * next.gbps >= silent.gbps);
}

}  // namespace

bool has_kind(const Profile& node, Fabric kind) {
  return node.expects(kind) || has_passed(node, kind) ||
         has_port(node, [&](const PortFacts& port) { return port.fabric == kind; });
}

Choice choose_network(const Grouped<Profile>& profiles, const NetworkRequest& request) {
  Choice choice{.asked = request.asked.has_value(),
                .passed_over = request.passed_over,
                .retries_silent = request.asked || request.revived || silence_is_refuted(profiles),
                .attempt = request.attempt,
                .meets_on_lesser = request.meets_on_lesser};
  if (request.asked) {
    choice.fabric = *request.asked;
    choice.networks = by_request(profiles, choice.fabric, choice).names;
    return choice;
  }
  pass_over_silent_networks(profiles, choice);
  Candidate best = best_candidate(profiles, choice);
  if (!choice.passed_over.empty()) {
    const Choice passing_none{.retries_silent = true, .attempt = request.attempt};
    const Candidate first = best_candidate(profiles, passing_none);
    // If nothing may replace a fabric that is built for jobs, keep that fabric: its silence is an outage.
    if (!may_stand_for(best, first) && !traits_of(first.fabric).is_on_ip()) choice = passing_none;
    if (!may_stand_for(best, first)) best = traits_of(first.fabric).is_on_ip() ? Candidate{} : first;
  }
  choice.fabric = best.fabric;
  choice.networks = std::move(best.networks);
  return choice;
}

}  // namespace fabric_check
