// Slurm's controller, simulated.
#pragma once

#include "core/policy/controller.hpp"

namespace fabric_check::simulator {

inline constexpr std::uint32_t simulated_job = 1;
inline constexpr std::uint32_t first_other_job = 1000;
inline constexpr std::uint32_t usual_priority = 1000;

// What the controller knows. Any number of callers may share it.
struct SchedulerState {
  std::vector<PoolNode> pool;
  std::vector<Reservation> reservations;
  JobRecord job;  // Number 1. The three flags below are of the job that was last changed.
  std::map<std::uint32_t, JobRecord> other_jobs;
  bool held = false;
  bool failed = false;
  bool has_equal_ahead = false;
  bool runs_script = true;
  bool is_pinned = false;
  RestartLimits limits;
  std::optional<FollowUp> follower;  // A test may run it.
  SwitchTree tree;
  std::vector<Notice> notices;
  std::vector<std::string> told;  // What has gone to the logs of jobs.
  std::vector<std::pair<int, Signalled>> signals;
  // Whether a test of two nodes would pass. Empty: none may be run.
  std::function<bool(const std::string&, const std::string&)> pair_passes;
  std::function<Verdict(const Hosts&)> test;  // A whole test, in the place of that.
  std::function<void(const PoolNode&)> on_drain = [](const PoolNode& /*node*/) {};
  std::function<void(const PoolNode&)> on_resume = [](const PoolNode& /*node*/) {};
  std::map<std::string, int> calls;  // By kind.

  PoolNode& node(const std::string& name);
  // Null if it is not known.
  JobRecord* find_job(std::uint32_t id);
  [[nodiscard]] Hosts drained() const;
  [[nodiscard]] int tables_fetched() const;
};

// A running batch job on `hosts`, in a partition of those and of spare0, spare1 and so on.
SchedulerState running_job(const Hosts& hosts, int spares);

struct KeptCensus {
  Census census;
  std::int64_t until = 0;
};

// One caller's line to it, with that caller's clock.
class Scheduler : public Controller {
 public:
  Scheduler(SchedulerState& state, Time start) : state_(state), now_(start) {}

  std::optional<KeptCensus> own_census;
  std::optional<KeptCensus>* census = &own_census;  // What the caller's node keeps.
  std::int64_t wall_clock = 0;

  Duration latency{};
  Time exit = Time::max();  // The caller's process ends then, with any thread that it has abandoned.
  // Runs before each call takes effect, as another caller might.
  std::function<void(std::string_view call)> meanwhile = [](std::string_view /*call*/) {};

  [[nodiscard]] Time now() const override { return now_; }
  void sleep_for(Duration pause) override { now_ += pause; }
  bool run_until(Time deadline, std::function<void()> work) override;

  Result<PoolNode> load_node(const std::string& name) override;
  Result<JobRecord> load_job(std::uint32_t job) override;
  std::vector<JobRecord> load_components(std::uint32_t job) override;
  Result<bool> has_equal_ahead(const JobRecord& job, std::uint32_t priority) override;
  Result<bool> runs_script(const std::string& node, std::uint32_t job) override;
  Result<> set_node_weight(const std::string& name, std::uint32_t weight) override;
  Result<std::map<std::string, Hosts>> partitions(const std::string& wanted) override;
  std::optional<Census> recall_census() override;
  void keep_census(const Census& kept, std::chrono::seconds lifetime) override;
  Result<> resume_node(const PoolNode& node) override;
  Result<std::vector<PoolNode>> load_pool() override;
  Result<bool> reserve(const Reservation& reservation, Lasts lasts) override;
  void unreserve(const std::string& name) override;
  Result<> drain_node(const std::string& name, const std::string& reason) override;
  SwitchTree switch_tree() override;
  Result<> set_node_comment(const std::string& name, const std::string& comment,
                            std::optional<std::uint32_t> weight) override;
  void notify(const Notice& notice) override { state_.notices.push_back(notice); }
  [[nodiscard]] bool may_test() const override { return state_.pair_passes || state_.test; }
  Verdict test(const Hosts& hosts, Reserve reserve, Time deadline) override;
  [[nodiscard]] RestartLimits restart_limits() const override { return state_.limits; }
  Result<> update_job(std::uint32_t id, const JobUpdate& update) override;
  Result<> requeue_job(std::uint32_t leader, bool hold) override;
  Result<> leave_follower(const FollowUp& work) override;
  Result<> fail_job(std::uint32_t job, const std::string& notice) override;
  Result<> tell_job(std::uint32_t leader, const std::string& notice) override;
  Result<> signal_job(std::uint32_t leader, int signal, Signalled whom) override;

 private:
  Result<> call(const char* kind);
  Result<JobRecord*> call_about(const char* kind, std::uint32_t job);

  SchedulerState& state_;
  Time now_;
};

}  // namespace fabric_check::simulator
