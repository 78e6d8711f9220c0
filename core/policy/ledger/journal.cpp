#include "core/policy/ledger/journal.hpp"

#include "core/checks/check.hpp"
#include "core/policy/ledger/standing_findings.hpp"

namespace fabric_check {
namespace {

bool is_detour(const Verdict& verdict) { return verdict.choice && verdict.choice->detour; }

std::optional<std::string_view> fate_of(const Verdict& verdict, Mode mode) {
  const bool observes = mode == Mode::observe;
  if (verdict.waived && !observes) return std::nullopt;
  if (verdict.outcome == Outcome::failed) return observes ? journal::would_refuse : journal::refused;
  // A job that asks for another fabric has its variables changed at its own request, so that is not noted as a
  // correction.
  if (verdict.outcome == Outcome::corrected && !is_detour(verdict))
    return observes ? journal::would_correct : journal::corrected;
  return std::nullopt;
}

bool is_open_in(const History& history, const std::string& label, const std::string& code) {
  return std::ranges::any_of(history.ports, [&](const PortRecord& record) {
    const PortFinding* finding = record.label == label ? finding_like(record, code) : nullptr;
    return finding != nullptr && !finding->gone && !finding->booting;
  });
}

// The first fault that would have drained the node but for mode "observe". Null if there is none.
const OpenFault* observed_fault(const History& history) {
  for (const PortRecord& record : history.ports) {
    const auto fault = std::ranges::find(record.faults, Excuse::observing, &OpenFault::excuse);
    if (fault != record.faults.end()) return &*fault;
  }
  return nullptr;
}

}  // namespace

Marks job_entries(const NodeCheck& check, std::uint32_t job, Mode mode, std::int64_t now) {
  const std::optional<std::string_view> fate = fate_of(check.verdict, mode);
  if (!fate) return {};
  Mark entry{.kind = std::string{*fate}, .time = now, .subject = std::to_string(job)};
  for (const auto& [finding, ranks] : check.verdict.findings) {
    if (!ranks.has(check.rank) || finding.severity == Severity::note) continue;
    if (is_detour(check.verdict) || is_of_one_job(finding.code)) continue;
    const bool is_the_cause = check.verdict.outcome != Outcome::failed || finding.severity == Severity::error;
    if (is_the_cause) return {{entry.kind, now, finding.code, finding.port, entry.subject}};
  }
  return check.verdict.decider == check.rank ? Marks{entry} : Marks{};
}

Marks node_entries(const History& before, const History& after, std::int64_t now) {
  Marks entries;
  for (const PortRecord& record : after.ports) {
    for (const PortFinding& finding : record.findings) {
      if (finding.gone || finding.booting || is_open_in(before, record.label, finding.code)) continue;
      entries.push_back({std::string{journal::found}, now, finding.code, record.label,
                         record.far_end.value_or(Neighbour{}).switch_port()});
    }
  }
  if (after.drains > before.drains && after.drain)
    entries.push_back({std::string{journal::drained}, now, after.drain->code, after.drain->port});
  if (const OpenFault* fault = observed_fault(after); fault != nullptr && observed_fault(before) == nullptr)
    entries.push_back({std::string{journal::would_drain}, now, fault->code});
  return entries;
}

}  // namespace fabric_check
