#include "spank/watch/chores.hpp"

#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "core/base/codec.hpp"
#include "core/base/system/background.hpp"
#include "core/decide/switch_blame.hpp"
#include "core/duties/enacting.hpp"
#include "core/duties/job_check.hpp"
#include "core/duties/recording.hpp"
#include "core/observe/job_processes.hpp"
#include "core/policy/jobs/intervening.hpp"
#include "core/policy/records/job_marks.hpp"
#include "core/watch/causes.hpp"
#include "spank/admin/members.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/hooks/hook.hpp"
#include "spank/hooks/peer_check.hpp"
#include "spank/slurm/addresses.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/slurm_channel.hpp"
#include "spank/slurm/switches.hpp"

namespace fabric_check {
namespace {

constexpr int most_sends_at_once = 64;
// If none of these has a watcher, the job is ending.
constexpr int most_possible_leaders = 4;

// What the threads of one send share. They may outlive it.
struct Sending {
  Hosts hosts;
  std::vector<int> ranks;
  std::string socket_path;
  std::string payload;
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  RankSet delivered;

  void send_some() {
    for (std::size_t index = next++; index < ranks.size(); index = next++) {
      if (!forward_to_node(hosts[ranks[index]], socket_path, payload)) continue;
      const std::lock_guard guard{mutex};
      delivered.insert(ranks[index]);
    }
  }
};

// With the settings as they are now.
Hook hook_of(const WatchOrders& orders) {
  or_throw(open_slurm());
  return make_hook(orders.config_path, "job " + std::to_string(orders.job), orders.job);
}

Duty duty_without_job(const Hook& hook) {
  Duty duty = hook.duty();
  duty.job.reset();
  return duty;
}

Intervention intervention_for(const Chores& chores, const Hook& hook, const Course& course) {
  const WatchOrders& orders = chores.orders;
  const Options options = orders.options();
  const bool follows_site =
      orders.is_roots && hook.config.mode == Mode::enforce && !(options.warn && hook.config.allow_waiver);
  const FaultOrder order =
      order_on_fault(course, options.on_fault, follows_site ? std::optional{hook.config.on_fault} : std::nullopt);
  const Grouped<Finding> losses = lasting_losses(course);
  const std::int64_t now = seconds_since_epoch();
  const int signal = signal_of(order.action);
  return {.job = orders.job,
          .action = order.action,
          .is_own_request = order.is_own_request,
          .is_by_root = orders.is_roots,
          .cause = first_cause({.findings = losses}, chores.hosts),
          .moves = marks_for(marks::moved, losses, chores.hosts, now),
          .at_fault = hosts_of(chores.hosts, ranks_in(losses)),
          .is_behind_switch = !checks::switch_suspect.nodes_in(losses).empty(),
          .script_handles_signal = signal != 0 && JobProcesses{orders.job, orders.owner}.script_handles(signal),
          .kept_notes = hook.duty().own->kept_job_notes(orders.job),
          .time = now};
}

Verdict probe_as_root(const Chores& chores, Hook hook, const Call& call, const RankSet& absent) {
  const WatchOrders& orders = chores.orders;
  hook.deadline = hook.started + helper_share.of(hook.config.timeout);
  learn_addresses(chores.hosts, orders.addresses, hook.started + addresses_share.of(hook.config.timeout));
  Duty duty = duty_without_job(hook);
  duty.is_beside_job = true;
  Job job = watchers_job(duty, chores.hosts, orders.options().fabric, call.patient);
  job.absent = absent;
  const NodeContext context = hook.context(history_before_check(duty));
  const auto enact_check = [&](const Verdict& verdict, const std::vector<Round>& rounds, Time by) {
    return enact(duty, job, rounds, verdict, by);
  };
  const PeerResult check = check_with_peers(hook, duty,
                                            {job,
                                             orders.rank,
                                             std::to_string(orders.job) + ".watchers",
                                             "watch " + std::to_string(call.number),
                                             context,
                                             {.enact = enact_check}});
  if (check.verdict.decider && hook.config.mode != Mode::off) {
    record_check(duty, check);
    hook.write_metrics(check.verdict, check.rank);
  }
  return check.verdict;
}

}  // namespace

RankSet Chores::send(const RankSet& ranks, const WatchMessage& message, Time deadline) const {
  or_throw(open_slurm());
  learn_addresses(hosts_of(hosts, ranks), orders.addresses, deadline);
  const auto sending = std::make_shared<Sending>();
  sending->hosts = hosts;
  sending->ranks = ranks.list();
  sending->socket_path = orders.socket_path();
  sending->payload = encode_versioned(message, WatchMessage::version);
  std::vector<std::future<void>> senders(std::min(ranks.size(), most_sends_at_once));
  for (std::future<void>& sender : senders) sender = run_detached([sending] { sending->send_some(); }, [] {});
  for (const std::future<void>& sender : senders) {
    if (sender.valid()) sender.wait_until(deadline);
  }
  const std::lock_guard guard{sending->mutex};
  return sending->delivered;
}

bool Chores::send_to_leader(const WatchMessage& message) const {
  constexpr std::chrono::seconds send_patience{3};
  for (int rank = 0; rank < std::min(orders.rank, most_possible_leaders); ++rank) {
    if (!send(RankSet::of(rank), message, Clock::now() + send_patience).empty()) return true;
  }
  return false;
}

bool Chores::tell(const News& news) const {
  const Hook hook = hook_of(orders);
  const Duty duty = hook.duty();
  const Result<JobRecord> job = load_job(orders.job);
  if (!job || !job->running) return job.has_value();
  std::string notice;
  for (const std::string& line : news.lines) {
    notice += fmt::format("{}{}{}", notice.empty() ? "" : "\n", message_prefix, line);
    if (orders.is_roots) hook.log(line);
  }
  const std::string comment = with_events(job->queued.admin_comment, event_marks(news, hosts, seconds_since_epoch()));
  if (orders.is_roots && comment != job->queued.admin_comment)
    hook.note(update_job(orders.job, {.admin_comment = comment}));
  return duty.controller->tell_job(job->leader, notice).has_value();
}

JobState Chores::job_state() const {
  or_throw(open_slurm());
  const JobRecord job = or_throw(load_job(orders.job));
  return {job.batch, job.ending};
}

std::map<std::string, std::string> Chores::leaves() const {
  or_throw(open_slurm());
  std::map<std::string, std::string> found;
  for (const Switch& one : or_throw(load_switch_tree(orders.is_roots ? switches_cache : ""))) {
    for (const std::string& host : one.children.empty() ? expand_hosts(one.nodes).value_or(Hosts{}) : Hosts{})
      found[host] = one.name;
  }
  return found;
}

Verdict Chores::probe(const Call& call, const RankSet& absent, Time deadline) const {
  Hook hook = hook_of(orders);
  hook.config.timeout =
      std::clamp(std::chrono::floor<std::chrono::seconds>(deadline - Clock::now()), min_timeout, hook.config.timeout);
  if (orders.is_roots) return probe_as_root(*this, hook, call, absent);
  return check_over_streams(step_of_job(std::to_string(orders.job)), hosts, {orders.config_path, hook.config.timeout});
}

bool Chores::would_requeue(const Course& course) const {
  const Intervention order = intervention_for(*this, hook_of(orders), course);
  if (order.action != OnFault::requeue) return false;
  const JobRecord job = or_throw(load_job(orders.job));
  return !why_not_requeued(order, job, job);
}

bool Chores::act(const Course& course) const {
  const Hook hook = hook_of(orders);
  const Intervention order = intervention_for(*this, hook, course);
  ActionLog actions{[&](const std::string& action) {
    if (orders.is_roots) hook.log("on_fault: " + action);
  }};
  return order.action == OnFault::tell || intervene(order, *hook.duty().controller, actions);
}

void Chores::keep_answer(const Grouped<Finding>& causes) const {
  const std::int64_t now = seconds_since_epoch();
  const Marks answer =
      causes.empty() ? Marks{{std::string{marks::answer}, now}} : marks_for(marks::answer, causes, hosts, now);
  record_answer(duty_without_job(hook_of(orders)), orders.job, answer);
}

void Chores::keep_run(const NodeRun& run, const OwnEchoes& echoes) const {
  const Hook hook = hook_of(orders);
  if (hook.config.mode == Mode::off) return;
  // The node by itself goes by the settings of all of its partitions.
  Duty duty = duty_without_job(hook);
  duty.config = or_throw(site_config(orders.config_path, hook.node));
  record_run(duty, or_throw(load_job(orders.job)), run, echoes);
}

}  // namespace fabric_check
