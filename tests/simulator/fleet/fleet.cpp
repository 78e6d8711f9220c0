#include "tests/simulator/fleet/fleet.hpp"

#include <fmt/format.h>

#include "core/duties/enacting.hpp"
#include "core/duties/health_check.hpp"
#include "core/duties/job_check.hpp"
#include "core/duties/recording.hpp"
#include "core/duties/returning.hpp"
#include "core/duties/run_records.hpp"
#include "core/policy/jobs/following.hpp"
#include "core/policy/testing/node_tests.hpp"
#include "tests/simulator/fleet/hardware.hpp"
#include "tests/simulator/fleet/status_judge.hpp"
#include "tests/simulator/random.hpp"
#include "tests/simulator/run.hpp"

namespace fabric_check::simulator {
namespace {

// Nothing changes in most health checks of a month, so they are run less often on a node where nothing has happened.
constexpr std::int64_t health_interval = 10 * minute;
constexpr std::int64_t restless_for = 2 * hour;
constexpr std::int64_t troubled_health_interval = hour;
constexpr std::int64_t quiet_health_interval = 12 * hour;

// For the last repairs, and the longest probation.
constexpr std::int64_t longest_aftermath = 30 * day;

struct FleetNode {
  NodeMemory memory;
  std::int64_t changed = -restless_for;
  std::int64_t next_health = -1;
};

JobStart start_of(const Run& run, bool runs) {
  const Verdict verdict = run.enacted.empty() ? Verdict{} : run.enacted.front();
  JobStart start{runs, std::ranges::none_of(run.nodes, &NodeEnding::died), verdict.outcome != Outcome::ok,
                 std::chrono::duration<double>{run.last_answer()}.count()};
  for (const auto& [node, ranks] : verdict.verified() ? verdict.nodes : Grouped<Settlement>{}) {
    const int ports = static_cast<int>(node.usable.size());
    if (!node.outlined) start.fewest_ports = std::min(start.fewest_ports.value_or(ports), ports);
  }
  return start;
}

class Fleet {
 public:
  Fleet(const Staging& staging, FleetScore& score, bool log)
      : staging_(staging), score_(score), log_(log), judge_(staging, score), nodes_(staging.nodes.size()) {
    set_up_slurm();
    for (int node = 0; node < staging.size(); ++node) plan_life_of(node);
  }

  void run() {
    for (std::int64_t tick = 0; tick < month + longest_aftermath; tick += scheduling_interval) {
      run_events_until(tick);
      queue_.start_jobs(now_, now_ < month || staging_.load < 1, launch_);
      if (now_ < month) count_idle_nodes(queue_, now_, score_.losses);
      if (random_.chance(0.01)) test_some_nodes();
      judge_.look_at_drains(now_);
      for (const Work& work : queue_.refused()) judge_.look_at_exclusions(work, slurm_.other_jobs.at(work.id), now_);
      const bool is_quiet = judge_.drained_nodes() == 0 && queue_.refused().empty();
      if (now_ > last_change_ + restless_for && now_ > month && is_quiet) break;
    }
    run_events_until(now_ + longest_job);
    for (int first = 0; first < staging_.size(); first += 4) {
      const int from = std::min(first, staging_.size() - 4);
      queue_.start_on({from, from + 1, from + 2, from + 3}, launch_);
    }
    for (const Work& work : queue_.refused()) judge_.job_never_ran(work, now_);
    for (int node = 0; node < staging_.size(); ++node) judge_.look_at_comment(node, slurm_.pool[node].comment, now_);
  }

 private:
  static int number_of(const std::string& name) { return std::stoi(name.substr(1)); }

  void set_up_slurm() {
    std::map<std::string, Hosts> leaves;
    Hosts all;
    for (int node = 0; node < staging_.size(); ++node) {
      slurm_.pool.push_back({all.emplace_back(fmt::format("n{}", node))});
      leaves[staging_.leaf_of(node)].push_back(all.back());
    }
    Switch top{"top", fold_hosts(all)};
    for (const auto& [name, hosts] : leaves)
      slurm_.tree.push_back({top.children.emplace_back(name), fold_hosts(hosts)});
    slurm_.tree.push_back(top);
    if (!staging_.has_topology) slurm_.tree.clear();
    if (staging_.may_test) slurm_.test = [this](const Hosts& hosts) { return run_test(hosts); };
    slurm_.on_drain = [this](const PoolNode& node) { new_drains_.push_back(number_of(node.name)); };
    slurm_.on_resume = [this](const PoolNode& node) {
      const int number = number_of(node.name);
      judge_.resumed(number, hardware_at(staging_, number, now_).moment.slurmd_answers, now_);
    };
  }

  void plan_life_of(int node) {
    const StagedNode& staged = staging_.nodes[node];
    for (const std::int64_t time : staged.moments_of_change()) {
      events_.emplace(time, [=, this] { bring_up_to_date(node); });
      last_change_ = std::max(last_change_, time);
    }
    for (const Restart& restart : staged.restarts)
      events_.emplace(restart.slurmd_starts, [=, this] { start_slurmd(node); });
    for (const std::int64_t time : staged.history_lost) events_.emplace(time, [=, this] { lose_history(node); });
    for (const std::int64_t time : staged.resumed_by_hand) events_.emplace(time, [=, this] { resume_by_hand(node); });
    plan_health_check(node, random_.below(health_interval));
  }

  void run_events_until(std::int64_t end) {
    while (!events_.empty() && events_.begin()->first <= end) {
      const auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
    }
    now_ = end;
  }

  // As Slurm would: a node that is off for five minutes goes down, and keeps any reason that it has.
  void bring_up_to_date(int node) {
    const StagedNode& staged = staging_.nodes[node];
    PoolNode& state = slurm_.pool[node];
    state.under_maintenance = state.reserved = is_within(staged.maintenance, now_);
    state.condemned = is_within(staged.reboot_wanted, now_);
    state.absent = false;
    for (const Restart& restart : staged.restarts) {
      if (!Period{restart.off, restart.slurmd_starts}.has(now_)) continue;
      state.absent = true;
      state.down = restart.slurmd_starts - restart.off > 5 * minute;
      queue_.end_jobs_on(node);
    }
    if (!state.absent && !state.drained) state.down = false;
    nodes_[node].memory.disk_is_read_only = is_within(staged.read_only, now_);
    stir(node);
  }

  void start_slurmd(int node) {
    nodes_[node].memory.reboot();
    if (staging_.stateless) lose_history(node);
    run_health_check(node);
  }

  void lose_history(int node) {
    nodes_[node].memory.on_disk = {};
    nodes_[node].memory.spare_history.reset();
  }

  void resume_by_hand(int node) {
    PoolNode& state = slurm_.pool[node];
    if (!state.drained || state.absent) return;
    state.drained = state.down = false;
    state.reason.clear();
    judge_.resumed_by_hand(node, now_);
    stir(node);
  }

  void stir(int node) {
    nodes_[node].changed = now_;
    if (nodes_[node].next_health > now_ + health_interval)
      plan_health_check(node, now_ + 1 + random_.below(health_interval));
  }

  void plan_health_check(int node, std::int64_t time) {
    nodes_[node].next_health = time;
    events_.emplace(time, [=, this] {
      if (nodes_[node].next_health == time) run_health_check(node);
    });
  }

  Duty duty_of(int node, std::optional<std::uint32_t> job, NodeMoment moment, Time start = {}) {
    const auto controller = std::make_shared<Scheduler>(slurm_, start);
    controller->wall_clock = month_begins + now_;
    return make_duty(slurm_.pool[node].name, job, staging_.config, nodes_[node].memory, std::move(moment), controller);
  }

  void run_health_check(int node) {
    const PoolNode& state = slurm_.pool[node];
    if (!state.absent) {
      if (state.drained) queue_.note_busy_nodes(now_);
      ++score_.health_checks;
      const Verdict verdict = check_health(duty_of(node, std::nullopt, hardware_at(staging_, node, now_).moment));
      look_at_status(node, verdict, 0, {node});
      after_check({node}, nullptr);
    }
    const bool is_troubled = state.drained || std::ranges::any_of(state.marks(), &Mark::shows_open_fault);
    const std::int64_t interval = is_troubled ? troubled_health_interval : quiet_health_interval;
    plan_health_check(node, now_ + (now_ < nodes_[node].changed + restless_for ? health_interval : interval));
  }

  void look_at_status(int node, const Verdict& verdict, int rank, const std::vector<int>& heard) {
    const ClusterStatus shown = cluster_status({slurm_.pool[node]}, {}, staging_.config, month_begins + now_, {});
    const bool names_a_switch = verdict.suspect_switch && std::ranges::any_of(slurm_.pool, [](const PoolNode& one) {
                                  return one.comment.find(" switch/") != std::string::npos;
                                });
    for (const std::string& what : status_judge_.checked(node, verdict, rank, heard, shown, names_a_switch, now_))
      judge_.status_is_wrong(node, what + "; Slurm has: " + slurm_.pool[node].reason + " " + slurm_.pool[node].comment,
                             now_);
  }

  // The rounds of a job's check, a test or the watchers' probe, and then what each node keeps of them.
  Run check_together(const std::vector<int>& members, std::optional<std::uint32_t> job, bool is_test) {
    Cluster cluster{.seed = random_.bits()};
    Hosts hosts;
    std::vector<Hardware> hardware;
    std::vector<Duty> duties;
    for (const int node : members) {
      hosts.push_back(slurm_.pool[node].name);
      Hardware& own = hardware.emplace_back(hardware_at(staging_, node, now_));
      duties.push_back(duty_of(node, job, own.moment));
      duties.back().is_test = is_test;
      own.machine.history = history_before_check(duties.back());
      cluster.nodes.push_back(own.machine.as_node(own.moment.wall_clock, own.moment.boot));
      if (!own.moment.slurmd_answers) cluster.nodes.back().start.reset();
    }
    cluster.job = is_test ? test_job(hosts, {}) : watchers_job(duties.front(), hosts, std::nullopt, false);
    if (job) cluster.job = prolog_job(duties.front(), hosts, {});
    Run run = run_rounds(cluster, [&](int rank, const Verdict& verdict, const std::vector<Round>& rounds, Time now,
                                      Time by) {
      Duty duty = duty_of(members[rank], job, hardware[rank].moment, now);
      duty.is_test = is_test;
      duty.is_beside_job = !job && !is_test;
      if (!job) return enact(duty, cluster.job, rounds, verdict, by);
      return enact_for_prolog(duty, cluster.job, {}, rounds, verdict, slurm_.other_jobs.at(*job).queued.restarts, by);
    });
    for (int rank = 0; rank < std::ssize(members); ++rank) {
      if (!run.nodes[rank].verdict) continue;
      const NodeCheck check{hosts, run.nodes[rank].verdict.value(), cluster.nodes[rank].profile,
                            hardware[rank].machine.inventory, rank};
      if (job) {
        record_job_check(duties[rank], check, "");
      } else {
        is_test ? record_test(duties[rank], check) : record_check(duties[rank], check);
      }
      std::vector<int> heard;
      for (const int other : RankSet::all(static_cast<int>(members.size())).without(check.verdict.silent).list())
        heard.push_back(members[other]);
      look_at_status(members[rank], check.verdict, rank, heard);
    }
    return run;
  }

  Verdict run_test(const Hosts& hosts) {
    ++score_.tests;
    std::vector<int> members;
    for (const std::string& host : hosts) members.push_back(number_of(host));
    if (members.size() > 1) {
      const Run run = check_together(members, std::nullopt, true);
      return run.enacted.empty() ? Verdict{} : run.enacted.front();
    }
    Duty duty = duty_of(members.front(), std::nullopt, hardware_at(staging_, members.front(), now_).moment);
    duty.is_test = true;
    const NodeCheck check = test_alone(duty, history_before_check(duty));
    record_test(duty, check);
    look_at_status(members.front(), check.verdict, 0, {members.front()});
    return check.verdict;
  }

  void test_some_nodes() {
    queue_.note_busy_nodes(now_);
    Scheduler controller{slurm_, {}};
    std::set<std::string> targets;
    for (int left = random_.between(1, 6); left > 0; --left)
      targets.insert(slurm_.pool[random_.below(staging_.size())].name);
    test_nodes(view_cluster(controller).value(), {targets.begin(), targets.end()},
               {staging_.config, 61, [this](const Hosts& hosts) { return run_test(hosts); }});
    after_check({}, nullptr);
  }

  std::optional<std::int64_t> launch(const Work& work, const std::vector<int>& members) {
    if (members.size() == 1) return now_ + work.length;
    ++score_.jobs;
    const Run run = check_together(members, work.id, false);
    score_.losses.checks += node_hours(work.nodes, std::chrono::duration<double>{run.last_answer()}.count());
    if (const auto follower = std::exchange(slurm_.follower, std::nullopt)) {
      Scheduler controller{slurm_, {}};
      ActionLog actions{[](const std::string& /*action*/) {}};
      follow_up(*follower, controller, actions);
      slurm_.calls["reserve"] -= follower->kept_nodes.empty() ? 0 : 1;
    }
    after_check(members, &run);
    const JobRecord& record = slurm_.other_jobs.at(work.id);
    judge_.job_checked(members, start_of(run, record.running), now_);
    if (record.running) {
      const Verdict verdict = run.enacted.empty() ? Verdict{} : run.enacted.front();
      judge_.job_runs(work, record, verdict.own_restarts, now_);
      const JobEnd end =
          run_job(staging_, work, members, now_,
                  {verdict.outcome == Outcome::corrected, true, staging_.config.on_fault}, score_.losses);
      if (end.broke)
        events_.emplace(std::min(*end.broke + lasting_loss.count(), end.time),
                        [=, this] { watch_job(work.id, members, *end.broke); });
      return end.time;
    }
    ++score_.refusals;
    std::vector<bool> shown;
    shown.reserve(members.size());
    for (const int node : members)
      shown.push_back(slurm_.pool[node].drained || slurm_.pool[node].comment.find(" faulty/") != std::string::npos);
    judge_.job_refused(members, shown, now_);
    judge_.job_left_nodes(work, slurm_, now_);
    return std::nullopt;
  }

  // The watchers' probe of a job that a fault has stopped, and what its nodes then keep.
  void watch_job(std::uint32_t job, const std::vector<int>& members, std::int64_t broke) {
    if (std::ranges::any_of(members, [&](int node) { return slurm_.pool[node].absent; })) return;
    const Run run = check_together(members, std::nullopt, false);
    after_check(members, &run);
    for (int rank = 0; rank < std::ssize(members); ++rank) {
      const int node = members[rank];
      const Hardware hardware = hardware_at(staging_, node, now_);
      NodeRun seen;
      for (const Port& port : hardware_at(staging_, node, broke - 1).machine.inventory.ports) {
        const auto works = [&](const Port& now) { return now.label() == port.label() && now.active(); };
        if (port.active())
          seen.ports.push_back({.port = port.label(),
                                .use = Use::used,
                                .is_down = std::ranges::none_of(hardware.machine.inventory.ports, works)});
      }
      const OwnEchoes echoes = fabric_check::after_check({}, run.nodes[rank].verdict.value_or(Verdict{}), rank);
      if (!has_seen_trouble(seen, echoes)) continue;
      record_run(duty_of(node, std::nullopt, hardware.moment), {.id = job, .ending = Ending::failed}, seen, echoes);
      after_check({node}, nullptr);
    }
  }

  void after_check(const std::vector<int>& members, const Run* run) {
    for (const int node : std::exchange(new_drains_, {})) {
      const int rank = static_cast<int>(std::ranges::find(members, node) - members.begin());
      judge_.drained(node, slurm_.pool[node].reason, {members, run != nullptr && run->rounds_without_echo(rank) >= 2},
                     now_);
      stir(node);
    }
    const auto is_locked_change = [](const Notice& notice) {
      return notice.kind == NoticeKind::drain || notice.kind == NoticeKind::suspect_switch;
    };
    judge_.locks_taken(std::exchange(slurm_.calls["reserve"], 0),
                       static_cast<int>(std::ranges::count_if(std::exchange(slurm_.notices, {}), is_locked_change)),
                       now_);
    for (const int node : members) {
      for (const std::string& line : std::exchange(nodes_[node].memory.log, {})) {
        if (log_) fmt::print("{} s, n{}: {}\n", now_, node, line);
      }
    }
  }

  const Staging& staging_;
  FleetScore& score_;
  bool log_;
  FleetJudge judge_;
  StatusJudge status_judge_{staging_};
  std::vector<FleetNode> nodes_;
  Random random_{~staging_.seed};
  SchedulerState slurm_;
  JobQueue queue_{staging_, slurm_};
  Launch launch_ = [this](const Work& work, const std::vector<int>& members) { return launch(work, members); };
  std::multimap<std::int64_t, std::function<void()>> events_;
  std::vector<int> new_drains_;
  std::int64_t now_ = 0;
  std::int64_t last_change_ = 0;
};

}  // namespace

void run_month(const Staging& staging, FleetScore& score, bool log) {
  ++score.months;
  score.node_months += staging.size();
  score.most_nodes = std::max(score.most_nodes, staging.size());
  Fleet{staging, score, log}.run();
}

}  // namespace fabric_check::simulator
