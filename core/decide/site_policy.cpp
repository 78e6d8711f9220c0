#include "core/decide/site_policy.hpp"

#include <algorithm>
#include <utility>

namespace fabric_check {
namespace {

Severity severity_under(Gravity gravity, const Finding& finding) {
  const Check* check = find_check(finding.code);
  const bool raises_notes = check != nullptr && check->raises == Raises::notes;
  if (gravity <= Gravity::note || (finding.severity == Severity::note && !raises_notes)) return Severity::note;
  return gravity == Gravity::warning ? Severity::warning : Severity::error;
}

bool refuses_as_degraded(const Policy& policy, const Verdict& verdict, const Finding& finding) {
  const auto is_it = [&](const Sighting& seen) {
    return seen.finding == finding && seen.loss == Loss::rail && seen.twice && !seen.excuse;
  };
  return policy.on_degraded == OnDegraded::refuse && !ranks_where(verdict.sightings, is_it).empty();
}

// Each code that some policy names, with the setting from each policy that names it.
std::map<std::string, std::vector<Gravity>> gravities_in(const std::vector<Policy>& policies) {
  std::map<std::string, std::vector<Gravity>> all;
  for (const Policy& policy : policies) {
    for (const auto& [code, gravity] : policy.findings) all[code].push_back(gravity);
  }
  return all;
}

}  // namespace

bool is_lost_rail(const Finding& finding) {
  const Check* check = find_check(finding.code);
  return check != nullptr && check->loses_rail && !finding.port.empty();
}

void apply_policy(const Policy& policy, Verdict& verdict) {
  for (auto [finding, ranks] : std::exchange(verdict.findings, {})) {
    const std::optional<Gravity> gravity = policy.gravity_of(finding.code);
    if (gravity == Gravity::off) continue;
    if (gravity) {
      finding.severity = severity_under(*gravity, finding);
    } else if (refuses_as_degraded(policy, verdict, finding)) {
      finding.severity = Severity::error;
    }
    add_to(verdict.findings, finding, ranks);
  }
}

Policy mildest(const std::vector<Policy>& policies) {
  Policy merged{policies.empty() ? OnDegraded::warn : OnDegraded::refuse};
  for (const Policy& policy : policies) merged.on_degraded = std::min(merged.on_degraded, policy.on_degraded);
  for (const auto& [code, gravities] : gravities_in(policies)) {
    const Gravity least = *std::min_element(gravities.begin(), gravities.end());
    if (least < Gravity::drain || gravities.size() == policies.size()) merged.findings[code] = least;
  }
  return merged;
}

Policy strictest(const std::vector<Policy>& policies) {
  Policy merged;
  for (const Policy& policy : policies) merged.on_degraded = std::max(merged.on_degraded, policy.on_degraded);
  for (const auto& [code, gravities] : gravities_in(policies)) {
    const Gravity most = *std::max_element(gravities.begin(), gravities.end());
    if (most >= Gravity::error || gravities.size() == policies.size()) merged.findings[code] = most;
  }
  return merged;
}

}  // namespace fabric_check
