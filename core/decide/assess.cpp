#include "core/decide/assess.hpp"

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
      // What a node finds in itself is its own fault.
      if (const Check* check = find_check(finding.code)) Report{*check, assessment, ranks}.blame(finding, ranks);
    }
  }
  return assessment;
}

void assess_links(const Evidence& evidence, Assessment& assessment) {
  report_unread(evidence.round.summary, assessment);
  if (evidence.fabric != Fabric::tcp) assess_echoes(evidence, assessment);
  assess_connections(evidence, assessment);
  if (evidence.unfinished.empty()) return;
  assessment.incomplete = true;
  assessment.report(incomplete_check("a probe of another node did not finish"), evidence.unfinished);
}

}  // namespace fabric_check
