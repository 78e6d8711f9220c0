// The prolog script. Its rules are in core/duties/job_check.hpp.
#include "core/base/system/background.hpp"
#include "core/base/text.hpp"
#include "core/duties/job_check.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/hooks/applied_result.hpp"
#include "spank/hooks/peer_check.hpp"
#include "spank/slurm/addresses.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

NodeCheck check_together(const Hook& hook, const Duty& duty, const Job& job, int rank, const Options& options) {
  const std::string restarts = own_variable("SLURM_JOB_RESTART_COUNT");
  const auto enact = [&](const Verdict& decided, const std::vector<Round>& rounds, Time by) {
    Verdict verdict = enact_for_job(duty, job, options, rounds, decided, by);
    // Only a job that has run before costs the controller this call.
    const bool runs_again = verdict.lets_job_run() && parse_integer<int>(restarts).value_or(0) > 0;
    return runs_again ? after_refusals(duty, std::move(verdict), by) : verdict;
  };
  const std::string name = std::to_string(hook.job.value());
  NodeCheck check = check_with_peers(
      hook, duty,
      {job, rank, name, "prolog " + name + " " + restarts, hook.context(history_before_check(duty)), {.enact = enact}});
  if (!check.verdict.decider) hook.log("unknown; " + first_cause(check.verdict, job.hosts));
  return check;
}

void store_for_steps(const Hook& hook, const Duty& duty, const StoredResult& stored, const Inventory& inventory,
                     const std::string& addresses) {
  hook.note(store_applied_result(stored, hook.node, inventory));
  const auto watch = [stored, node = hook.node, inventory] { return store_watch(stored, node, inventory); };
  hook.note(finish_by(duty.limit(counters_share), watch).value_or(Result<>{}));
  if (!addresses.empty()) hook.note(replace_file(addresses_path(stored.job), addresses, 0644));
}

Exit check_job(Hook hook) {
  const Hosts hosts = or_throw(expand_hosts(own_variable("SLURM_NODELIST")));
  if (hosts.size() == 1) return Exit::usable;
  const auto rank = rank_of(hosts, hook.node);
  if (!rank) throw std::runtime_error(hook.node + " is not among the job's nodes");
  or_throw(open_slurm());
  hook.user = User{number_from_slurmd("SLURM_JOB_UID"), number_from_slurmd("SLURM_JOB_GID")};
  const Duty duty = hook.duty();
  const Options options = parse_options(own_variable(job_option_in_prolog)).value_or(Options{});

  const bool together = prologs_run_together();
  const Time patience = hook.started + addresses_share.of(hook.config.timeout);
  const std::string addresses = together ? learn_addresses(hosts, own_variable(aliases_variable), patience) : "";
  const NodeCheck check = together ? check_together(hook, duty, prolog_job(duty, hosts, options), *rank, options)
                                   : check_job_alone(duty, history_before_check(duty), options);
  const StoredResult stored = hook.result(check.hosts, check.verdict);
  // What one node saw alone is applied only to stop a job: corrections must agree across nodes.
  if ((together || !check.verdict.lets_job_run()) && hook.config.mode == Mode::enforce)
    store_for_steps(hook, duty, stored, check.inventory, addresses);
  hook.note(write_result(kept_reports, stored));
  prune_results(kept_reports, max_kept_reports);
  record_job_check(duty, check, own_variable("SLURM_CONF"));
  hook.write_metrics(check.verdict, check.rank);
  return exit_for(check.verdict);
}

}  // namespace

Exit run_prolog(const Arguments& arguments) {
  const std::uint32_t id = number_from_slurmd("SLURM_JOB_ID");
  if (is_outside_any_job(id)) return Exit::usable;
  // A requeued job keeps its id, and a site may call this without the script.
  remove_applied_result(id);
  return run_hook(arguments, id, check_job);
}

}  // namespace fabric_check
