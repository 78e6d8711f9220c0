#include "core/node/offline.hpp"

#include "core/base/network.hpp"
#include "core/base/text.hpp"
#include "core/checks/addressing/addressing.hpp"
#include "core/checks/links/links.hpp"
#include "core/decide/decision.hpp"
#include "core/decide/diagnosis.hpp"
#include "core/decide/networks/lost_rails.hpp"

namespace fabric_check {
namespace {

// A reader wants to know that a machine's ports are all down, although no job is refused for that.
void mention_idle_ports(const RoundView& view, Assessment& assessment) {
  for (const auto& [profile, ranks] : view.nodes) {
    for (const PortView& port : profile.ports) {
      if (port.state == PortState::down && !port.ignored && !is_internal(port.use))
        assessment.report(down_port(port, Severity::note), ranks);
    }
  }
}

void mention_degraded_rails(const RoundView& view, Assessment& assessment) {
  for (const auto& [profile, ranks] : view.nodes) {
    for (const auto* ports : {&profile.ports, &profile.missing}) {
      for (const PortView& port : *ports) {
        if (!port.degraded.empty() && !port.ignored) assessment.report(degraded_rail(port), ranks);
      }
    }
  }
}

// An offline check sends no pings. But ports that name different subnet managers are in different subnets.
void compare_subnet_managers(const std::list<LocalMachine>& machines, const RoundView& view, Assessment& assessment) {
  Grouped<int> managers;
  int rank = 0;
  for (const LocalMachine& machine : machines) {
    const NodeView* profile = value_of(view.nodes, rank);
    const std::vector<std::string> ready = profile == nullptr ? Hosts{} : ready_ports(*profile, view.fabric);
    for (const Port& port : machine.inventory().ports) {
      if (contains(ready, port.label()) && port.sm_lid > 0) add_to(managers, *port.sm_lid, RankSet::of(rank));
    }
    ++rank;
  }
  const auto widest = std::max_element(managers.begin(), managers.end(),
                                       [](const auto& a, const auto& b) { return a.ranks.size() < b.ranks.size(); });
  for (const auto& [lid, ranks] : managers) {
    assessment.report(other_subnet_manager(lid, widest->value), ranks.without(widest->ranks));
  }
}

// A paste has no prefix lengths, so this takes the usual ones: 24 bits of IPv4, and 64 of IPv6.
std::string likely_subnet(const Gid& gid) {
  return network_of(gid.value + (gid.kind == GidKind::roce_v2_ipv4 ? "/120" : "/64"));
}

// Finds a port that shares a subnet with other nodes only through a later address. A routed port is not reported,
// because none of its addresses shares a subnet.
void compare_addresses(const std::list<LocalMachine>& machines, const RoundView& view, Assessment& assessment) {
  std::vector<std::pair<int, const Port*>> ports;
  std::map<std::string, RankSet> first_addresses;  // By subnet.
  int rank = 0;
  for (const LocalMachine& machine : machines) {
    const NodeView* node = value_of(view.nodes, rank);
    const std::vector<std::string> ready = node == nullptr ? Hosts{} : ready_ports(*node, view.fabric);
    for (const Port& port : machine.inventory().ports) {
      if (!contains(ready, port.label()) || !has_routable_gid(port)) continue;
      ports.emplace_back(rank, &port);
      first_addresses[likely_subnet(*best_gid(port))].insert(rank);
    }
    ++rank;
  }
  for (const auto& [own, port] : ports) {
    const Gid& first = *best_gid(*port);
    const auto is_shared = [&, self = RankSet::of(own)](const Gid& gid) {
      return gid.kind == first.kind && !first_addresses[likely_subnet(gid)].without(self).empty();
    };
    const auto shared = std::ranges::find_if(port->gids, is_shared);
    if (shared != port->gids.end() && !is_shared(first))
      assessment.report(address_behind_another(*port, *shared), RankSet::of(own));
  }
}

}  // namespace

Verdict check_offline(const Job& job, std::list<LocalMachine>& machines) {
  Round round{.plan = first_plan(job)};
  round.plan.benches_degraded = false;
  int rank = 0;
  for (LocalMachine& machine : machines) {
    machine.inspect(round.plan).summarize(round.summary, rank++);
  }
  Choice choice = first_choice(round, {.asked = job.options.fabric});
  const RoundView view = view_of(round, choice);
  Assessment assessment = assess_profiles(Evidence{job, view, choice});
  count_lost_rails(view.nodes, choice.fabric, assessment);
  if (job.size() > 1 && !assessment.failed()) note_lost_rails(view, assessment.findings, choice);
  if (choice.fabric == Fabric::tcp && !choice.asked) mention_idle_ports(view, assessment);
  mention_degraded_rails(view, assessment);
  if (job.size() > 1) {
    merge_into(assessment.findings, addressing_mismatches(view.nodes, choice.fabric));
    compare_subnet_managers(machines, view, assessment);
    compare_addresses(machines, view, assessment);
  }

  Verdict verdict{.decider = 0,
                  .choice = choice,
                  .findings = assessment.findings,
                  .coverage = "ports only, with no traffic between nodes",
                  .sightings = in_context(assessment.sightings, view.nodes)};
  rank = 0;
  for (LocalMachine& machine : machines) {
    const NodeView* own = value_of(view.nodes, rank);
    Settlement settlement =
        machine.settle(choice, own == nullptr ? Hosts{} : usable_ports(*own, ready_ports(*own, choice.fabric), choice));
    if (assessment.failed() || !round.summary.unread.empty()) settlement = {settlement.ports, settlement.usable};
    // A node by itself runs no job, of whose rails something could be left.
    if (job.size() == 1) settlement.rails = {};
    add_to(verdict.nodes, settlement, RankSet::of(rank++));
  }
  add_provider_findings(round.summary, verdict);
  conclude(verdict, job.options, job.policy, assessment.incomplete);
  return verdict;
}

}  // namespace fabric_check
