#include "core/decide/network_search.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {
namespace {

// Whether every node has an Active port of the job's network, and `holds` is true of all those ports.
bool of_all_ports(const RoundView& view, const auto& holds) {
  const auto is_probed = [&](const PortView& port) { return port.counts_for(view.fabric) && port.active(); };
  const auto has_one = [&](const Group<NodeView>& nodes) { return std::ranges::any_of(nodes.value.ports, is_probed); };
  return std::ranges::all_of(view.nodes, has_one) &&
         !view.any_port([&](const PortView& port) { return is_probed(port) && !holds(port); });
}

bool is_vouched_for(const RoundView& view) {
  const auto is_known = [&](const PortView& port) {
    return port.counts_for(view.fabric) && (port.echoed || (port.in_variables && !port.incidental()));
  };
  const auto vouches = [&](const NodeView& node) { return node.expects(view.fabric) || port_where(node, is_known); };
  return !ranks_where(view.nodes, vouches).empty();
}

// Whether the network has only incidental ports and no node expects its fabric. The job is then assumed not to need it.
bool is_incidental(const RoundView& view) {
  return ranks_where(view.nodes, [&](const NodeView& node) { return node.expects(view.fabric); }).empty() &&
         !view.any_port([&](const PortView& port) { return port.counts_for(view.fabric) && !port.incidental(); });
}

// A site that runs jobs over RDMA has installed the software and given its ports addresses.
bool is_not_set_up(const PortFacts& port) {
  constexpr std::array missing{AccessFault::file_missing, AccessFault::library_missing, AccessFault::library_abi,
                               AccessFault::no_address};
  return port.access && contains(missing, port.access->fault);
}

// Such an error may be fabric-check's own, so it is no evidence against the network.
bool has_unexplained_error(const RoundView& view) {
  return view.any_port([&](const PortView& port) {
    return port.counts_for(view.fabric) && port.access && port.access->fault == AccessFault::other;
  });
}

// Whether the network may be passed over: nobody names it, it has never had an echo, and it carries nothing now.
bool is_unused(const Job& job, const Diagnosis& diagnosis) {
  const RoundView& view = diagnosis.view;
  const Assessment& seen = diagnosis.assessment;
  if (view.fabric == Fabric::tcp || diagnosis.choice.asked || job.wanted == view.fabric) return false;
  if (is_vouched_for(view) || has_unexplained_error(view) || (!seen.failed() && !seen.incomplete)) return false;
  const auto passes = [](const EdgeResult& edge) { return edge.carries_traffic() || edge.prober.small_only != 0; };
  if (view.any_echoes(passes)) return false;
  if (is_incidental(view)) return true;

  if (ranks_in(view.nodes).size() < job.size()) return false;
  if (traits_of(view.fabric).is_on_ip() && of_all_ports(view, is_not_set_up)) return true;
  return seen.failed() && !seen.incomplete && seen.lossy.size() == job.size() &&
         of_all_ports(view, [](const PortFacts& port) { return !port.access; });
}

// If the nodes' own subnets do not meet, tries a lesser network that all nodes have. Nodes of two types may be on
// separate islands, and share only the storage fabric.
Diagnosis on_common_network(const Job& job, const std::vector<Round>& rounds, NetworkRequest request, Diagnosis own) {
  const Assessment& seen = own.assessment;
  if (own.further || !seen.failed() || checks::subnets_differ.nodes_in(seen.findings).empty()) return own;
  request.meets_on_lesser = true;
  ++request.attempt;
  Diagnosis lesser = diagnose_network(job, rounds, request);
  return lesser.choice.networks == own.choice.networks ? own : lesser;
}

Diagnosis search(const Job& job, const std::vector<Round>& rounds) {
  NetworkRequest request{.asked = job.options.fabric};
  request.revived = std::any_of(rounds.begin(), rounds.end(),
                                [](const Round& round) { return round.summary.has_revived(Bench::unused); });
  Diagnosis diagnosis = diagnose_network(job, rounds, request);
  Grouped<Finding> earlier;
  std::optional<Fabric> first_unused;
  // A round that would try the unused network with other addressing. If no time is left for that round, the network is
  // still passed over.
  std::optional<NextRound> alternative;
  const auto may_go_on = [](const std::optional<NextRound>& next) {
    return !next || next->only_confirms || next->plan.is_alternative;
  };
  while (!alternative && may_go_on(diagnosis.further) && is_unused(job, diagnosis)) {
    request.passed_over.insert(request.passed_over.end(), diagnosis.choice.networks.begin(),
                               diagnosis.choice.networks.end());
    ++request.attempt;
    Diagnosis next = diagnose_network(job, rounds, request);
    if (diagnosis.choice.networks.empty() || next.choice.passed_over.empty()) break;
    if (diagnosis.further && diagnosis.further->plan.is_alternative) alternative = diagnosis.further;
    for (auto [finding, ranks] : diagnosis.assessment.findings) {
      if (finding.severity != Severity::error && !checks::device_unusable.made(finding)) continue;
      finding.severity = Severity::note;
      add_to(earlier, finding, ranks);
    }
    if (!first_unused) first_unused = diagnosis.choice.fabric;
    diagnosis = std::move(next);
  }
  if (!first_unused) return on_common_network(job, rounds, request, std::move(diagnosis));
  if (alternative) diagnosis.further = alternative;
  diagnosis.assessment.report(silent_network(*first_unused, diagnosis.choice.fabric), ranks_in(diagnosis.view.nodes));
  merge_into(diagnosis.assessment.findings, earlier);
  return diagnosis;
}

}  // namespace

Diagnosis diagnose(const Job& job, const std::vector<Round>& rounds) {
  Diagnosis own = search(job, rounds);
  if (!job.wanted) return own;
  if (job.wanted == own.choice.fabric) {
    own.choice.asked = true;
    return own;
  }
  // The sightings come from the nodes' own network, so that a job's request can neither cause nor prevent a drain.
  Diagnosis wanted = diagnose_network(job, rounds, {.asked = job.wanted, .attempt = own.choice.attempt + 1});
  wanted.choice.detour = true;
  wanted.assessment.sightings = own.assessment.sightings;
  if (own.further) wanted.further = own.further;
  // The job's own result matters more than a drain, so this round starts only if there is time to finish it.
  if (wanted.further && own.further) wanted.further->only_confirms = true;
  return wanted;
}

}  // namespace fabric_check
