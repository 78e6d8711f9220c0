#include "core/step/step_rules.hpp"

#include "core/checks/access/access.hpp"
#include "core/decide/decision.hpp"
#include "core/model/memlock.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/launchers.hpp"

namespace fabric_check {

bool speaks_for(const Verdict& verdict, int rank) {
  if (verdict.decider) return *verdict.decider == rank;
  return rank == 0 || (rank == 1 && ranks_in(verdict.findings).has(0));
}

bool stops_the_step(const Verdict& prologs, const Result<Config>& config, const Result<Options>& options) {
  const bool waives = config && options && config->allow_waiver && (options->warn || options->off);
  return !prologs.lets_job_run() && !waives;
}

bool has_no_transport_variable(const Environment& job) {
  return std::ranges::none_of(job, [](const auto& entry) { return is_transport_variable(entry.first); });
}

Resettled resettled_by_step(PlacedResult placed, const Settlement& own, const Hosts& step_hosts,
                            const StepDifferences& step) {
  Verdict& verdict = placed.result.verdict;
  const bool is_as_stored = own.usable == placed.own()->usable;
  // The other nodes' stored changes are those of a plain environment, with all ports.
  if (step.has_variables || step.has_settings_files || (step.lacks_port && !step.is_script)) verdict.nodes.clear();
  const bool stands_for_all = step.has_variables && verdict.alike && is_as_stored && !step.has_settings_files;
  regroup(verdict.nodes, own, stands_for_all ? placed.ranks_of(step_hosts) : RankSet::of(placed.rank));
  // The first node cannot know what a port that was lost since does to the user's variables.
  return {std::move(placed), step.has_variables && !is_as_stored && !step.lacks_port};
}

PlacedResult with_memlock_repair(PlacedResult placed, const Memlock& memlock) {
  Verdict& verdict = placed.result.verdict;
  if (verdict.verified() && verdict.choice && verdict.choice->fabric != Fabric::tcp && is_repairable(memlock))
    add_to(verdict.findings, repaired_memlock(memlock), RankSet::all(static_cast<int>(placed.hosts.size())));
  return placed;
}

PlacedResult concluded(PlacedResult placed, const std::optional<PlacedResult>& earlier,
                       const std::vector<Finding>& of_image, const Options& options, const Policy& policy) {
  Verdict& verdict = placed.result.verdict;
  if (!verdict.verified()) return placed;
  if (earlier) add_earlier_findings(placed, *earlier);
  for (const Finding& finding : of_image) add_to(verdict.findings, finding, RankSet::of(placed.rank));
  conclude(verdict, options, policy, false);
  // A result that was passed on has lost its findings, but not its outcome.
  if (earlier) verdict.outcome = std::max(verdict.outcome, std::min(earlier->verdict().outcome, Outcome::warning));
  return placed;
}

}  // namespace fabric_check
