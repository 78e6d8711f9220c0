#include "core/site/proposal.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/decide/site_policy.hpp"
#include "core/report/text.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t most_tried_nodes = 16;

struct Trial {
  Hosts hosts;
  Verdict verdict;
};

// The nodes that a check has found at fault are odd too, unless it says the same of all.
Hosts note_faults(const Trial& trial, NodeGroup& group) {
  const Hosts ordinary = group.ordinary_hosts();
  RankSet faulty;
  for (const auto& [finding, ranks] : trial.verdict.findings) {
    const bool is_fault =
        finding.severity == Severity::error || (finding.severity == Severity::warning && is_lost_rail(finding));
    if (!is_fault || 2 * ranks.size() >= std::ssize(trial.hosts)) continue;
    for (const std::string& name : hosts_of(trial.hosts, ranks.without(faulty))) {
      if (contains(ordinary, name)) group.oddities[finding.message].push_back(name);
    }
    faulty.merge(ranks);
  }
  return hosts_of(trial.hosts, RankSet::all(static_cast<int>(trial.hosts.size())).without(faulty));
}

Trial try_group(NodeGroup& group, const TrialCheck& check) {
  Hosts hosts = group.ordinary_hosts();
  if (hosts.size() < 2) hosts = group.hosts;
  hosts.resize(std::min(hosts.size(), most_tried_nodes));
  Trial trial{hosts, check(hosts)};
  const Hosts healthy = note_faults(trial, group);
  if (trial.verdict.verified() || healthy.size() < 2 || healthy == hosts) return trial;
  return {healthy, check(healthy)};
}

void note_other_ports(Proposal& proposal) {
  std::map<std::string, std::vector<std::string>> labels;  // By why they are no rails.
  for (const SurveyedPort& port : proposal.group.shape.others) {
    if (!contains(proposal.rails, port.label)) labels[port.why].push_back(port.label);
  }
  for (const auto& [why, ports] : labels)
    proposal.reasons.push_back(fmt::format("Not for jobs: {} ({}).", join(ports, ", "), why));
}

// The check may have passed over the nodes' first choice of network, or found one rail silent on all of them.
void name_rails_that_passed(const Trial& trial, Proposal& proposal) {
  const Choice& choice = trial.verdict.choice.value();
  const std::vector<SurveyedPort>& own_rails = proposal.group.shape.rails;
  proposal.fabric = choice.fabric;
  for (const auto& [node, ranks] : trial.verdict.nodes) {
    for (const PortStatus& port : node.ports) {
      const bool is_wanted = port.state == PortState::active || find_port(own_rails, port.label()) != nullptr;
      const bool is_silent = port.rail && contains(choice.silent_rails, *port.rail);
      if (port.role == Role::job && is_wanted && !is_silent && !contains(proposal.rails, port.label()))
        proposal.rails.push_back(port.label());
    }
  }
  std::vector<std::string> silent;
  for (const SurveyedPort& rail : own_rails) {
    if (!contains(proposal.rails, rail.label)) silent.push_back(rail.label);
  }
  const std::string tried = fold_hosts(trial.hosts);
  // Between two nodes, one dead port looks the same as a network that passes nothing.
  if (!silent.empty() && trial.hosts.size() == 2) {
    proposal.fabric.reset();
    proposal.rails.clear();
    return proposal.reasons.push_back(fmt::format(
        "Nothing is proposed, since no ping passed on {} between {}, and one of the two may be faulty. Repair it and "
        "survey again, or write 'rails' and 'expect' yourself.",
        join(silent, ", "), tried));
  }
  if (silent.size() < own_rails.size())
    proposal.reasons.push_back(fmt::format("The rails are {}. Pings passed between {}.", own_rails.front().why, tried));
  if (silent.empty()) return;
  proposal.silent_rails =
      fmt::format("No ping passed on {} between {}, so jobs get {}. If that is an outage, repair it and survey again.",
                  join(silent, ", "), tried, choice.fabric == Fabric::tcp ? "TCP" : "the other ports");
  proposal.reasons.push_back(proposal.silent_rails);
}

// Only Ethernet can be Active, on every node, and yet not be meant for RDMA.
void name_rails_by_links(const Trial& trial, Proposal& proposal) {
  const NodeShape& shape = proposal.group.shape;
  const std::string cause = first_cause(trial.verdict, trial.hosts);
  if (traits_of(shape.fabric).is_on_ip()) {
    proposal.reasons.push_back(fmt::format("Nothing is proposed, since no ping has confirmed their {} ports: {}",
                                           name_of(shape.fabric), cause));
    return;
  }
  proposal.fabric = shape.fabric;
  for (const SurveyedPort& rail : shape.rails) proposal.rails.push_back(rail.label);
  proposal.reasons.push_back(
      fmt::format("The rails are {}. No ping has confirmed them: {}", shape.rails.front().why, cause));
}

}  // namespace

Proposal propose_settings(NodeGroup group, const TrialCheck& check) {
  Proposal proposal{std::move(group)};
  const NodeShape& shape = proposal.group.shape;
  if (may_be_in_outage(shape)) {
    proposal.reasons.emplace_back(
        "Nothing is proposed, since ports that may be meant for jobs are not Active. Repair them and survey again. If "
        "they are not cabled, write 'rails' and 'expect' yourself.");
    proposal.group.oddities.clear();
    return proposal;
  }
  if (shape.rails.empty()) {
    proposal.fabric = Fabric::tcp;
    proposal.reasons.emplace_back("They have no RDMA network for jobs. If they should have one, delete this table.");
  } else if (const Trial trial = try_group(proposal.group, check); trial.verdict.verified()) {
    name_rails_that_passed(trial, proposal);
  } else {
    name_rails_by_links(trial, proposal);
  }
  note_other_ports(proposal);
  return proposal;
}

}  // namespace fabric_check
