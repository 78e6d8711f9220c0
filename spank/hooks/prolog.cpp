#include "spank/hooks/prolog.hpp"

#include <unistd.h>

#include "core/base/system/background.hpp"
#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/duties/job_check.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/helper/watch_orders.hpp"
#include "spank/hooks/applied_result.hpp"
#include "spank/hooks/farewell.hpp"
#include "spank/hooks/hiding_files.hpp"
#include "spank/hooks/peer_check.hpp"
#include "spank/pending_check.hpp"
#include "spank/slurm/addresses.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/site_files.hpp"
#include "spank/watcher_line.hpp"

namespace fabric_check {
namespace {

std::string nonce_of(const Hook& hook) {
  return "prolog " + std::to_string(hook.job.value()) + " " + own_variable("SLURM_JOB_RESTART_COUNT");
}

int restarts_so_far() { return parse_integer<int>(own_variable("SLURM_JOB_RESTART_COUNT")).value_or(0); }

PeerResult check_together(const Hook& hook, const Duty& duty, const Job& job, int rank, const Options& options) {
  const auto enact = [&](const Verdict& decided, const std::vector<Round>& rounds, Time by) {
    return enact_for_prolog(duty, job, options, rounds, decided, restarts_so_far(), by);
  };
  PeerResult check = check_with_peers(hook, duty,
                                      {job,
                                       rank,
                                       std::to_string(hook.job.value()),
                                       nonce_of(hook),
                                       hook.context(history_before_check(duty)),
                                       {.enact = enact}});
  if (check.came_late)
    hook.log("the other nodes have gone ahead, so this one judges itself");
  else if (!check.verdict.decider)
    hook.log("unknown; " + first_cause(check.verdict, job.hosts));
  return check;
}

// Gives the counters that the job starts from, which the history wants too.
std::optional<CounterSample> store_for_steps(const Hook& hook, const Duty& duty, const StoredResult& stored,
                                             const Inventory& inventory, const std::string& addresses) {
  if (hook.config.hide_dead_ports) hook.note(write_hiding_files(stored, hook.node, inventory));
  hook.note(store_applied_result(stored, hook.node, inventory));
  if (!addresses.empty()) hook.note(replace_file(addresses_path(stored.job), addresses, 0644));
  const Time limit = duty.limit(counters_share);
  std::optional<CounterSample> counters = duty.own->sample_counters(inventory.ports, limit);
  if (!counters) return counters;
  const auto baseline = [stored, node = hook.node, inventory] { return store_baseline(stored, node, inventory); };
  hook.note(finish_by(limit, baseline).value_or(Result<>{}));
  return inventory.ports.empty() ? std::nullopt : counters;
}

// Only the epilog can tell a watcher that its job has ended.
void leave_watcher(const Hook& hook, const StoredResult& stored, const Inventory& inventory, const History& history,
                   const std::string& addresses) {
  const auto placed = PlacedResult::from(stored, stored.job, hook.node);
  WatchOrders orders = placed ? watch_orders_for(*placed, inventory, history) : WatchOrders{};
  orders.items = own_variable(job_option_in_prolog);
  if (orders.ports.empty() || orders.options().off || hook.run_has_ended() || !site_runs_our_epilog()) return;
  orders.owner = hook.user.value().uid;
  orders.is_roots = true;
  orders.restarts = own_variable("SLURM_JOB_RESTART_COUNT");
  orders.config_path = hook.config_path;
  orders.addresses = own_variable(aliases_variable) + "," + addresses;
  hook.note(
      replace_file(watched_path(stored.job), "", 0644).and_then([&] { return start_watcher(orders, hook.partition); }));
}

// Under PrologFlags=Serial a node runs one prolog at a time. Two jobs that start together may get the same nodes in
// opposite order, and each would wait for the other. So the check runs aside, and the plugin holds the tasks back for
// it.
bool must_check_aside() {
  return prologs_run_one_at_a_time() && !find_plugin_lines(read_slurm_conf().value_or(SlurmConf{})).empty();
}

Exit check_aside(const Hook& hook) {
  constexpr std::chrono::seconds serial_patience{1};
  const std::uint32_t job = hook.job.value();
  or_throw(start_pending_check(job, {own_executable(), "internal-prolog", hook.config_path, "serial"},
                               environment_entries(inherited().environment)));
  wait_for_pending_check(job, hook.started + serial_patience);
  return exit_for(read_result(applied_results, job).value_or(StoredResult{}).verdict);
}

}  // namespace

Exit check_job(Hook hook, Place place) {
  const Hosts hosts = or_throw(expand_hosts(own_variable("SLURM_NODELIST")));
  if (hosts.size() == 1) return Exit::usable;
  const auto rank = rank_of(hosts, hook.node);
  if (!rank) throw std::runtime_error(hook.node + " is not among the job's nodes");
  or_throw(open_slurm());
  const bool together = prologs_run_together();
  if (access(prolog_note, F_OK) != 0 && make_directories(run_root)) std::ignore = replace_file(prolog_note, "", 0644);
  if (together && place == Place::in_prolog && must_check_aside()) return check_aside(hook);
  hook.user = User{number_from_slurmd("SLURM_JOB_UID"), number_from_slurmd("SLURM_JOB_GID")};
  const Duty duty = hook.duty();
  const Options options = parse_options(own_variable(job_option_in_prolog)).value_or(Options{});

  const Time patience = hook.started + addresses_share.of(hook.config.timeout);
  const std::string addresses = together ? learn_addresses(hosts, own_variable(aliases_variable), patience) : "";
  const PeerResult peers =
      together ? check_together(hook, duty, prolog_job(duty, hosts, options), *rank, options) : PeerResult{};
  const bool lacks_quorum = !peers.verdict.decider && has_lost_all_links(peers.profile);
  const bool judges_itself = !together || peers.came_late || lacks_quorum;
  NodeCheck check = judges_itself ? check_job_alone(duty, history_before_check(duty), options) : NodeCheck{peers};

  // What one node saw alone is applied only to stop a job: corrections must agree across nodes.
  const NodeCheck& applied = together && check.verdict.lets_job_run() ? peers : std::as_const(check);
  const StoredResult stored = hook.result(applied.hosts, applied.verdict);
  if ((together || !check.verdict.lets_job_run()) && hook.config.mode == Mode::enforce && !hook.run_has_ended())
    check.counters = store_for_steps(hook, duty, stored, check.inventory, addresses);
  hook.note(write_result(kept_reports, stored));
  if (peers.led && !checks::node_silent.nodes_in(peers.verdict.findings).empty() && !peers.came_late)
    hook.note(leave_farewell(stored.job, *rank, nonce_of(hook)));
  // With no deciding node, the first takes back what a refusal has pinned.
  if (*rank == 0 && !peers.verdict.decider && check.verdict.lets_job_run() && restarts_so_far() > 0)
    after_refusals(duty, {}, duty.records_time());
  prune_results(kept_reports, max_kept_reports);
  const History history = record_job_check(duty, check, own_variable("SLURM_CONF"));
  if (together && hook.config.mode == Mode::enforce) leave_watcher(hook, stored, check.inventory, history, addresses);
  hook.write_metrics(check.verdict, check.rank);
  return exit_for(check.verdict);
}

Exit run_prolog(const Arguments& arguments) {
  const std::uint32_t id = number_from_slurmd("SLURM_JOB_ID");
  if (is_outside_any_job(id)) return Exit::usable;
  // A requeued job keeps its id, and a site may call this without the script.
  dismiss_roots_watcher(id, [] { return watcher_patience; });
  remove_applied_result(id);
  return run_hook(arguments, id, [](const Hook& hook) { return check_job(hook, Place::in_prolog); });
}

}  // namespace fabric_check
