#include "core/decide/assess.hpp"

#include "core/base/text.hpp"
#include "core/checks/itself/itself.hpp"
#include "core/checks/links/links.hpp"

namespace fabric_check {

void report_unread(const Summary& summary, Assessment& assessment) {
  for (const auto& [cause, ranks] : summary.unread) {
    assessment.incomplete = true;
    assessment.report(incomplete_check("cannot read " + cause), ranks);
  }
}

Assessment assess_profiles(const Evidence& evidence) {
  const Summary& summary = evidence.round.summary;
  Assessment assessment;
  report_unread(summary, assessment);
  assess_ports(evidence, assessment);
  const JobNodes job{evidence.view.nodes, evidence.fabric, evidence.asked};
  run_checks(&Check::on_nodes, job, ranks_in(job.nodes), assessment);
  if (evidence.fabric == Fabric::tcp) return assessment;
  for (const auto& [node, ranks] : job.nodes) {
    for (const PortView& port : node.ports) {
      if (port.benched) assessment.report(benched_rail(port), ranks);
    }
    for (const Finding& finding : node.findings) {
      // The node found this in its own hardware, so no other node can be the cause.
      const Check* check = find_check(finding.code);
      if (check != nullptr && check->possible_drain()) {
        Report{*check, assessment, ranks}.sight(finding, Loss::quality);
      } else {
        assessment.report(finding, ranks);
      }
    }
  }
  return assessment;
}

Grouped<Sighting> in_context(const Grouped<Sighting>& sightings, const Grouped<NodeView>& nodes) {
  Grouped<Sighting> all;
  for (const auto& [seen, ranks] : sightings) {
    const Finding& finding = seen.finding;
    for (const auto& [node, alike] : nodes) {
      if (alike.within(ranks).empty()) continue;
      Sighting own = seen;
      // A node is not blamed for a network that it uses only because of this job.
      if (node.guest && !own.excuse) own.excuse = Excuse::not_its_network;
      own.marked = seen.loss == Loss::rail && port_where(node, [&](const PortView& port) {
                     return port.degraded == finding.code && port.label() == finding.port;
                   });
      own.second_check = contains(node.earlier_faults, EarlierFault{finding.code, finding.port});
      add_to(all, own, alike.within(ranks));
    }
  }
  return all;
}

void assess_links(const Evidence& evidence, Assessment& assessment) {
  report_unread(evidence.round.summary, assessment);
  if (evidence.fabric != Fabric::tcp) assess_echoes(evidence, assessment);
  assess_connections(evidence, assessment);
  if (evidence.unfinished.empty()) return;
  assessment.incomplete = true;
  const Grouped<std::string>& unsent = evidence.round.summary.unsent;
  for (const auto& [cause, ranks] : unsent) assessment.report(incomplete_check(cause), ranks);
  assessment.report(incomplete_check("a probe of another node did not finish"),
                    evidence.unfinished.without(ranks_in(unsent)));
}

}  // namespace fabric_check
