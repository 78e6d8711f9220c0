#include "core/decide/conclusion.hpp"

#include <algorithm>
#include <utility>

#include "core/checks/links/links.hpp"
#include "core/decide/site_policy.hpp"

namespace fabric_check {
namespace {

bool runs_short_of_rails(const Verdict& verdict) {
  const auto is_short = [](const Settlement& node) { return node.rails.is_short(); };
  const auto is_loss = [](const Finding& one) { return is_lost_rail(one) && one.severity == Severity::warning; };
  return !ranks_where(verdict.nodes, is_short).within(ranks_where(verdict.findings, is_loss)).empty();
}

}  // namespace

void conclude(Verdict& verdict, const Options& options, const Policy& policy, bool incomplete) {
  Grouped<Finding>& findings = verdict.findings;
  for (auto& [node, ranks] : verdict.nodes) {
    for (const Finding& finding : std::exchange(node.advice, {})) add_to(findings, finding, ranks);
  }
  apply_policy(policy, verdict);
  if (!verdict.waived && !Assessment::has_severity(findings, Severity::error) && options.rails > 0) {
    for (const auto& [node, ranks] : verdict.nodes) {
      if (node.rails.left < options.rails) add_to(findings, fewer_rails_than(options.rails, node.rails), ranks);
    }
    apply_policy(policy, verdict);
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const auto& a, const auto& b) { return a.value.severity > b.value.severity; });
  const auto is_repair = [](const Finding& finding) { return checks::memlock_repaired.made(finding); };
  const auto has_news = [](const Settlement& node) {
    return std::any_of(node.changes.begin(), node.changes.end(), [](const Change& change) { return !change.routine; });
  };
  const bool changes = !ranks_where(verdict.nodes, has_news).empty();
  const bool corrects = changes || !ranks_where(findings, is_repair).empty() || runs_short_of_rails(verdict);
  if (Assessment::has_severity(findings, Severity::error)) {
    verdict.outcome = Outcome::failed;
    std::erase_if(findings, [&](const Group<Finding>& group) { return is_repair(group.value); });
  } else if (corrects && options.export_when != ExportWhen::never && !incomplete) {
    verdict.outcome = Outcome::corrected;
  } else if (incomplete || !verdict.silent.empty()) {
    verdict.outcome = Outcome::unknown;
  } else {
    verdict.outcome =
        corrects || Assessment::has_severity(findings, Severity::warning) ? Outcome::warning : Outcome::ok;
  }
}

}  // namespace fabric_check
