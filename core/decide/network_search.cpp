#include "core/decide/network_search.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {
namespace {

// Whether it holds of the Active ports of the job's network, of which every node must have one.
bool of_all_ports(const Diagnosis& diagnosis, const auto& holds) {
  const auto is_probed = [&](const PortFacts& port) {
    return port.counts_for(diagnosis.choice.fabric) && port.active();
  };
  return std::all_of(diagnosis.summary.profiles.begin(), diagnosis.summary.profiles.end(),
                     [&](const Group<Profile>& group) {
                       const std::vector<PortFacts>& ports = group.value.ports;
                       return std::any_of(ports.begin(), ports.end(), is_probed) &&
                              std::all_of(ports.begin(), ports.end(),
                                          [&](const PortFacts& port) { return !is_probed(port) || holds(port); });
                     });
}

bool is_vouched_for(const Diagnosis& diagnosis) {
  const Fabric fabric = diagnosis.choice.fabric;
  const auto vouches = [&](const Profile& node) {
    const auto echoed = [&](const PortFacts& port) { return port.counts_for(fabric) && port.echoed; };
    return expects(node, fabric) || std::any_of(node.ports.begin(), node.ports.end(), echoed) ||
           std::any_of(node.missing.begin(), node.missing.end(), echoed);
  };
  return diagnosis.choice.asked || !ranks_where(diagnosis.summary.profiles, vouches).empty();
}

// Whoever runs jobs over RDMA has installed its software, and has given its ports addresses.
bool is_not_set_up(const PortFacts& port) {
  constexpr std::array missing{AccessFault::file_missing, AccessFault::library_missing, AccessFault::library_abi,
                               AccessFault::no_address};
  return port.access && contains(missing, port.access->fault);
}

// The error may be our own, so it says nothing of the network.
bool has_unexplained_error(const Diagnosis& diagnosis) {
  const auto is_unexplained = [&](const PortFacts& port) {
    return port.counts_for(diagnosis.choice.fabric) && port.access && port.access->fault == AccessFault::other;
  };
  const auto has_one = [&](const Profile& node) { return std::ranges::any_of(node.ports, is_unexplained); };
  return !ranks_where(diagnosis.summary.profiles, has_one).empty();
}

// Nobody asked for it, it has never had an echo, and now it carries nothing.
bool is_unused(const Job& job, const Diagnosis& diagnosis) {
  const Fabric fabric = diagnosis.choice.fabric;
  const Summary& summary = diagnosis.summary;
  if (fabric == Fabric::tcp || job.wanted == fabric || is_vouched_for(diagnosis) || has_unexplained_error(diagnosis))
    return false;
  if (!diagnosis.assessment.failed() && !diagnosis.assessment.incomplete) return false;
  const auto passes = [&](const EdgeResult& edge) {
    return edge.fabric == fabric && (edge.prober.lost != edge.prober.probed || edge.prober.small_only != 0);
  };
  if (!ranks_where(summary.edges, passes).empty()) return false;
  if (is_incidental(summary.profiles, fabric)) return true;

  if (ranks_in(summary.profiles).size() < job.size()) return false;
  if (traits_of(fabric).is_on_ip() && of_all_ports(diagnosis, is_not_set_up)) return true;
  return diagnosis.assessment.failed() && !diagnosis.assessment.incomplete &&
         diagnosis.assessment.lossy.size() == job.size() &&
         of_all_ports(diagnosis, [](const PortFacts& port) { return !port.access; });
}

// The silence of a fabric that is built for jobs is an outage, unless there are other rails.
bool may_go_on(const Diagnosis& from, const Diagnosis& next) {
  const Fabric silent = from.choice.fabric;
  if (traits_of(silent).is_on_ip() || is_incidental(from.summary.profiles, silent)) return true;
  return next.choice.fabric != Fabric::tcp && !is_incidental(next.summary.profiles, next.choice.fabric);
}

Diagnosis search(const Job& job, const std::vector<Round>& rounds) {
  NetworkRequest request{.asked = job.options.fabric};
  request.revived =
      std::any_of(rounds.begin(), rounds.end(), [](const Round& round) { return !round.summary.revived.empty(); });
  Diagnosis diagnosis = diagnose_network(job, rounds, request);
  Grouped<Finding> earlier;
  std::optional<Fabric> first_unused;
  while ((!diagnosis.further || diagnosis.further->only_confirms) && is_unused(job, diagnosis)) {
    request.passed_over.insert(request.passed_over.end(), diagnosis.choice.networks.begin(),
                               diagnosis.choice.networks.end());
    ++request.attempt;
    Diagnosis next = diagnose_network(job, rounds, request);
    if (diagnosis.choice.networks.empty() || !may_go_on(diagnosis, next)) break;
    for (auto [finding, ranks] : diagnosis.assessment.findings) {
      if (finding.severity != Severity::error && !checks::device_unusable.made(finding)) continue;
      finding.severity = Severity::note;
      add_to(earlier, finding, ranks);
    }
    if (!first_unused) first_unused = diagnosis.choice.fabric;
    diagnosis = std::move(next);
  }
  if (first_unused)
    diagnosis.assessment.report(silent_network(*first_unused, diagnosis.choice.fabric),
                                ranks_in(diagnosis.summary.profiles));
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
  // The nodes are judged on their own network, so that no job can bring about a drain or prevent one.
  Diagnosis wanted = diagnose_network(job, rounds, {.asked = job.wanted, .attempt = own.choice.attempt + 1});
  wanted.choice.detour = true;
  wanted.assessment.faults = own.assessment.faults;
  wanted.assessment.blamed = own.assessment.blamed;
  if (own.further) wanted.further = own.further;
  // The job needs the time that is left more than a drain does.
  if (wanted.further && own.further) wanted.further->only_confirms = true;
  return wanted;
}

}  // namespace fabric_check
