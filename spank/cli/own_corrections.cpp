#include "spank/cli/own_corrections.hpp"

#include <unistd.h>

#include "core/base/text.hpp"
#include "core/decide/decision.hpp"
#include "core/duties/time_shares.hpp"
#include "core/model/memlock.hpp"
#include "core/observe/libraries/libraries.hpp"
#include "core/stacks/launchers.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/step/step_records.hpp"

namespace fabric_check {
namespace {

// From `given` to what those changes make of the `original`. One of ours that is in place already is not repeated.
std::vector<Change> changes_from(const Environment& given, Environment original, const std::vector<Change>& changes) {
  std::vector<Change> all = changes;
  for (const Change& earlier : recorded_changes(given)) {
    const auto is_it = [&](const Change& change) { return change.name == earlier.name; };
    const auto restored = original.extract(earlier.name);
    if (std::none_of(all.begin(), all.end(), is_it))
      all.push_back({.name = earlier.name,
                     .value = restored ? std::optional{restored.mapped()} : std::nullopt,
                     .reason = "it is no longer needed",
                     .routine = true});
  }
  std::erase_if(all, [&](const Change& change) {
    const auto now = given.find(change.name);
    return now == given.end() ? !change.value : change.value == now->second;
  });
  return all;
}

// A launcher in the job's script copies its environment to nodes whose ports may have other names.
std::vector<Change> changes_that_hold_everywhere(const PlacedResult& placed, std::vector<Change> changes) {
  const auto differs = [&](const Settlement& node) { return node.usable != placed.own()->usable; };
  if (!own_variable("SLURM_STEP_NODELIST").empty() || ranks_where(placed.verdict().nodes, differs).empty())
    return changes;
  std::erase_if(changes, [](const Change& change) { return !change.old_value; });
  for (Change& change : changes) change.value.reset();
  return changes;
}

LoneResult judge_by_result(const PlacedResult& placed, NodeContext context, const std::string& node) {
  const Environment given = std::exchange(context.environment, without_our_changes(context.environment));
  context.stored_ports = placed.own()->usable;
  Choice choice = placed.verdict().choice.value();
  choice.asked = choice.asked || context.options.fabric == choice.fabric;
  choice.providers = context.providers;
  context.stored_choice = choice;
  LocalMachine machine{context};
  machine.look();
  Settlement own = machine.settle(choice, std::nullopt);
  own.changes = changes_from(given, context.environment, changes_that_hold_everywhere(placed, own.changes));
  Verdict verdict{
      .decider = 0, .choice = choice, .nodes = {{own, RankSet::of(0)}}, .coverage = "the job's stored result"};
  conclude(verdict, context.options, context.config.policy, false);
  return {{{node}, verdict, machine.profile(), machine.inventory()}, machine.reasoning()};
}

}  // namespace

LoneResult judge_here(const Arguments& arguments, const JudgedEnvironment& judged) {
  const std::string node = arguments.name.empty() ? own_node_name() : arguments.name;
  const Config config = or_throw(site_config(arguments.config, node)).in_partition(own_variable("SLURM_JOB_PARTITION"));
  const Time deadline = Clock::now() + config.timeout;
  NodeContext context = live_context(config, node);
  context.environment = judged.environment;
  context.options = arguments.options;
  context.library_files = library_settings_in(judged.image, judged.environment);
  if (getuid() != 0) context.memlock = take_memlock();
  if (!judged.image.is_container)
    context.providers = check_providers(job_libfabric(judged.environment, judged.program), judged.environment,
                                        Clock::now() + providers_share.of(config.timeout));

  const std::optional<PlacedResult> placed = result_of_own_job(own_environment(), node);
  if (!placed || !placed->fits(arguments.options)) return check_alone(context, node, deadline);
  const auto result = finish_by(deadline, [=] { return judge_by_result(*placed, context, node); });
  if (!result) throw std::runtime_error("reading a device did not finish in time");
  return *result;
}

}  // namespace fabric_check
