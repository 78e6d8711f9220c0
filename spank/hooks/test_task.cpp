// One node's part in `fabric-check test`.
#include <unistd.h>

#include "core/base/system/own_environment.hpp"
#include "core/duties/enacting.hpp"
#include "core/duties/job_check.hpp"
#include "spank/helper/notifier.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/hooks/peer_check.hpp"
#include "spank/slurm/addresses.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

struct TestTask {
  std::string id;
  Hosts hosts;
  bool full = false;
};

NodeCheck check_for_test(const Hook& hook, const Duty& duty, const TestTask& task, int rank) {
  const History history = history_before_check(duty);
  if (task.hosts.size() == 1) return test_alone(duty, history);
  NodeContext context = hook.context(history);
  context.options.full = task.full;
  learn_addresses(task.hosts, "", hook.started + addresses_share.of(hook.config.timeout));
  const Job job = test_job(task.hosts, context.options);
  const auto enact_test = [&](const Verdict& verdict, const std::vector<Round>& rounds, Time by) {
    return enact(duty, job, rounds, verdict, by);
  };
  return check_with_peers(hook, duty,
                          {job, rank, "test-" + task.id, "test " + task.id, context, {.enact = enact_test}});
}

}  // namespace

// ID HOSTS full|plain CONFIG. The deciding node prints the result.
Exit run_test_task(const std::vector<std::string>& arguments) {
  if (arguments.size() != 4 || getuid() != 0)
    throw std::runtime_error("internal-test is for 'fabric-check test' to run");
  const TestTask task{arguments[0], or_throw(expand_hosts(arguments[1])), arguments[2] == "full"};
  const Hook hook = make_hook(arguments[3], "test", std::nullopt);
  const int rank = rank_of(task.hosts, hook.node).value_or(-1);
  if (rank < 0) throw std::runtime_error(hook.node + " is not among the test's nodes");
  // That variable is the login node's.
  if (access(own_variable("SLURM_CONF").c_str(), R_OK) != 0) unset_own_variable("SLURM_CONF");
  Duty duty = hook.duty();
  duty.is_test = true;
  use_remembered_slurm_conf(duty.own->history());
  or_throw(open_slurm());

  hold_notices();
  const NodeCheck check = check_for_test(hook, duty, task, rank);
  const StoredResult stored = hook.result(task.hosts, check.verdict);
  if (stored.verdict.decider ? stored.verdict.decider == rank : rank <= 1) print_lines({encode_result(stored)});
  if (hook.config.mode == Mode::off) return Exit::usable;

  duty.deadline = Clock::now() + hook.config.timeout;
  record_test(duty, check);
  hook.write_metrics(under_policy(check.verdict, hook.config.policy), rank);
  send_held_notices();
  return Exit::usable;
}

}  // namespace fabric_check
