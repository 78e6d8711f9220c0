// One node's part in `fabric-check test`.
#include <sys/utsname.h>
#include <unistd.h>

#include <thread>

#include "core/base/system/background.hpp"
#include "core/checks/check.hpp"
#include "core/duties/enacting.hpp"
#include "core/duties/job_check.hpp"
#include "core/exchange/streams/hub.hpp"
#include "core/exchange/streams/stream_channel.hpp"
#include "core/node/local_machine.hpp"
#include "core/node/lone_load.hpp"
#include "core/observe/hardware/gpu_reader.hpp"
#include "core/observe/libraries/libraries.hpp"
#include "core/observe/libraries/settings_files.hpp"
#include "core/observe/sysfs/snapshot.hpp"
#include "spank/helper/lone_check.hpp"
#include "spank/helper/notifier.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/hooks/peer_check.hpp"
#include "spank/slurm/addresses.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/nodes.hpp"

namespace fabric_check {
namespace {

struct TestTask {
  std::string id;  // Empty: its messages go over srun's streams.
  Hosts hosts;
  int rank = 0;
  Options options;
  bool is_for_switch = false;

  // Is to be made once the process may have threads.
  [[nodiscard]] std::unique_ptr<Channel> stream_channel() const {
    if (!id.empty()) return nullptr;
    return std::make_unique<StreamChannel>(rank, static_cast<int>(hosts.size()), STDIN_FILENO, STDOUT_FILENO,
                                           [] { _exit(static_cast<int>(Exit::unknown)); });
  }

  // The second node speaks too if nobody could decide, since the first may be the silent one.
  [[nodiscard]] bool is_to_tell(const Verdict& verdict) const {
    return verdict.decider ? verdict.decider == rank : rank <= 1;
  }
};

int own_rank(const Hosts& hosts) {
  const std::optional<int> rank = rank_of(hosts, own_node_name());
  if (!rank) throw std::runtime_error(own_node_name() + " is not among the test's nodes");
  return *rank;
}

TestTask test_task(const std::string& id, const std::string& host_list, const std::string& kind) {
  const Hosts hosts = or_throw(expand_hosts(host_list));
  return {id,
          hosts,
          own_rank(hosts),
          {.full = kind == "full" || kind == "sweep", .is_brief = kind == "sweep"},
          kind == "switch"};
}

Result<> open_slurm_on_node(const Hook& hook) {
  drop_foreign_slurm_conf();
  use_remembered_slurm_conf(hook.duty().own->history());
  return open_slurm();
}

// The verdict stands as it is if a driver holds the measuring up.
Verdict with_load_if_wanted(const Verdict& verdict, const NodeContext& context, const Hook& hook) {
  if (!context.options.full) return verdict;
  const auto measure = [verdict, context, node = hook.node] {
    LocalMachine machine{context};
    return with_loopback(verdict, machine, node);
  };
  return finish_by(hook.deadline + extra_time(context.options, 1), measure).value_or(verdict);
}

NodeCheck check_as_root(const Hook& hook, const Duty& duty, const TestTask& task) {
  const History history = history_before_check(duty);
  NodeContext context = hook.context(history);
  context.options = task.options;
  if (task.hosts.size() == 1) {
    NodeCheck check = test_alone(duty, history);
    check.verdict = with_load_if_wanted(check.verdict, context, hook);
    return check;
  }
  const std::unique_ptr<Channel> channel = task.stream_channel();
  if (!channel) learn_addresses(task.hosts, "", hook.started + addresses_share.of(hook.config.timeout));
  const Job job = test_job(task.hosts, context.options);
  const auto enact_test = [&](const Verdict& verdict, const std::vector<Round>& rounds, Time by) {
    return enact(duty, job, rounds, verdict, by);
  };
  return check_with_peers(
      hook, duty,
      {job, task.rank, "test-" + task.id, "test " + task.id, context, {.enact = enact_test}, channel.get()});
}

// What root finds goes into the node's records.
void test_and_record(const Hook& hook, const TestTask& task, const std::function<void(const Verdict&)>& tell) {
  Duty duty = hook.duty();
  duty.is_test = true;
  duty.is_sweep = task.options.is_brief;
  duty.is_for_switch = task.is_for_switch;
  hold_notices();
  const NodeCheck check = check_as_root(hook, duty, task);
  if (task.is_to_tell(check.verdict)) tell(check.verdict);
  if (hook.config.mode == Mode::off) return;
  duty.deadline = Clock::now() + hook.config.timeout;
  record_test(duty, check);
  hook.write_metrics(under_policy(check.verdict, hook.config.policy), task.rank);
  send_held_notices();
}

// With the user's own limits, variables and files. It leaves no trace on the node.
Verdict check_as_user(const Hook& hook, const TestTask& task) {
  NodeContext context = live_context(hook.config, hook.node);
  context.options = task.options;
  context.read_gpus = gpu_reader("");
  context.environment = own_environment();
  context.library_files = read_library_settings(context.environment, "");
  if (getuid() != 0) context.memlock = take_memlock();
  context.providers = check_providers(job_libfabric(context.environment, ""), context.environment,
                                      Clock::now() + providers_share.of(hook.config.timeout));
  const std::unique_ptr<Channel> channel = task.stream_channel();
  if (task.hosts.size() == 1)
    return with_load_if_wanted(check_alone(context, hook.node, hook.deadline).verdict, context, hook);
  const PeerCheck check{
      .job = test_job(task.hosts, context.options), .rank = task.rank, .context = context, .channel = channel.get()};
  return check_with_peers(hook, hook.duty(), check).verdict;
}

void tell_hub(int rank, const MemberNote& note) { write_all(STDOUT_FILENO, frames_of(rank, note)); }

// It asks this node's slurmd, so that the controller has no work with it. The hub then ends the whole step.
void give_way_to_jobs(int rank) {
  constexpr std::chrono::milliseconds between_looks{250};
  std::thread{[rank, between_looks] {
    while (!slurmd_runs_several_jobs()) std::this_thread::sleep_for(between_looks);
    tell_hub(rank, {.gives_way = true});
    _exit(static_cast<int>(Exit::usable));
  }}.detach();
}

}  // namespace

// ID HOSTS full|plain|switch CONFIG. The deciding node prints the result.
Exit run_test_task(const std::vector<std::string>& arguments) {
  if (arguments.size() != 4 || getuid() != 0)
    throw std::runtime_error("internal-test is for 'fabric-check test' to run");
  const TestTask task = test_task(arguments[0], arguments[1], arguments[2]);
  const Hook hook = make_hook(arguments[3], "test", std::nullopt);
  or_throw(open_slurm_on_node(hook));
  test_and_record(hook, task,
                  [&](const Verdict& verdict) { print_lines({encode_result(hook.result(task.hosts, verdict))}); });
  return Exit::usable;
}

// HOSTS full|plain|sweep|survey CONFIG
Exit run_test_member(const std::vector<std::string>& arguments) {
  if (arguments.size() != 3) throw std::runtime_error("internal-member is for 'fabric-check test' to run");
  const TestTask task = test_task("", arguments[0], arguments[1]);
  const bool is_for_survey = arguments[1] == "survey";
  Hook hook = is_for_survey ? make_survey_hook(arguments[2]) : make_hook(arguments[2], "test", std::nullopt);
  const bool records = getuid() == 0 && !is_for_survey && open_slurm_on_node(hook);
  if (!await_other_members(task.rank, STDIN_FILENO, STDOUT_FILENO, Clock::now() + 2 * launch_patience))
    return Exit::usable;
  const Duration waited = Clock::now() - hook.started;
  hook.started += waited;
  hook.deadline += waited;
  if (records && task.options.is_brief) give_way_to_jobs(task.rank);
  const auto tell = [&](const Verdict& verdict) { tell_hub(task.rank, {.verdict = verdict}); };
  if (records) {
    test_and_record(hook, task, tell);
  } else if (const Verdict verdict = check_as_user(hook, task); task.is_to_tell(verdict)) {
    tell(verdict);
  }
  return Exit::usable;
}

// HOSTS
Exit run_capture_member(const std::vector<std::string>& arguments) {
  if (arguments.size() != 1) throw std::runtime_error("internal-capture is for 'fabric-check test' to run");
  utsname system{};
  uname(&system);
  Recording snapshot = or_throw(record_snapshot("", files_that_checks_read()));
  // They are not text, and a card's hold its serial number.
  std::erase_if(snapshot.entries,
                [](const auto& entry) { return entry.first.ends_with(std::string{"/"} + pci_registers_file); });
  tell_hub(own_rank(or_throw(expand_hosts(arguments[0]))),
           {.snapshot = snapshot, .kernel = std::string{system.release} + " " + system.machine});
  return Exit::usable;
}

}  // namespace fabric_check
