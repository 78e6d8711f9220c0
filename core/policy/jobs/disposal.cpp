#include "core/policy/jobs/disposal.hpp"

#include "core/base/text.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds first_wait{10};
constexpr int most_doublings = 10;

std::chrono::seconds wait_after(int refusal) {
  return std::min(first_wait * (1 << std::clamp(refusal - 1, 0, most_doublings)), longest_wait);
}

}  // namespace

// The first rule that applies gives the disposal.
Disposal dispose(const Circumstances& job) {
  if (!job.batch || (job.script_may_have_begun && !job.requeueable)) return {Fate::fail};
  if (!job.repair_would_help && job.refusal % refusals_before_hold == 0) return {Fate::hold};
  if (job.is_own_request) return {Fate::wait, wait_after(job.refusal), false};
  if (job.would_run_elsewhere && job.refusal <= most_restarts_in_a_row) return {Fate::restart};
  return {Fate::wait, wait_after(job.refusal)};
}

bool is_length_of_a_wait(std::chrono::seconds length) {
  for (int refusal = 1; refusal <= most_doublings + 1; ++refusal) {
    if (wait_after(refusal) == length) return true;
  }
  return false;
}

bool is_own_request(const Verdict& refusal) { return !checks::too_few_rails.nodes_in(refusal.findings).empty(); }

bool would_repair_help(const Verdict& refusal) {
  if (is_own_request(refusal))
    return !ranks_where(refusal.nodes, [](const Settlement& node) { return node.rails.is_short(); }).empty();
  const auto has_own_fault = [](const Sighting& seen) {
    return seen.loss == Loss::node && (!seen.excuse || seen.excuse == Excuse::booting);
  };
  const auto shows_islands = [](const Finding& finding) {
    return checks::subnets_differ.made(finding) && finding.severity != Severity::note;
  };
  const auto is_curable = [&](const Finding& finding) {
    const std::array of_the_job{checks::device_mode.code, checks::device_cgroup.code, checks::no_common_fabric.code};
    const bool was_asked_for = checks::fabric_missing.made(finding) && refusal.choice && refusal.choice->detour;
    return finding.severity == Severity::error && !contains(of_the_job, finding.code) && !was_asked_for;
  };
  if (!ranks_where(refusal.sightings, has_own_fault).empty()) return true;
  return ranks_where(refusal.findings, shows_islands).empty() && !ranks_where(refusal.findings, is_curable).empty();
}

bool is_outage(const Verdict& refusal) {
  const auto is_widespread = [](const Finding& finding) {
    return finding.severity == Severity::error &&
           (checks::no_subnet_manager.made(finding) || checks::fabric_unreachable.made(finding));
  };
  const auto is_incident = [](const Ruling& ruling) { return ruling.excuse == Excuse::incident; };
  return !ranks_where(refusal.findings, is_widespread).empty() || !ranks_where(refusal.rulings, is_incident).empty();
}

RankSet nodes_at_fault(const Verdict& refusal) {
  return ranks_where(refusal.findings, [](const Finding& finding) { return finding.severity == Severity::error; });
}

}  // namespace fabric_check
