#include "spank/hooks/slurm_controller.hpp"

#include <ctime>

#include "core/base/system/background.hpp"
#include "core/base/system/process.hpp"
#include "core/step/step_protocol.hpp"
#include "core/store/result_file.hpp"
#include "spank/helper/notifier.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/helper/site_program.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/nodes.hpp"
#include "spank/slurm/partitions.hpp"
#include "spank/slurm/recent.hpp"
#include "spank/slurm/reservations.hpp"
#include "spank/slurm/site_files.hpp"
#include "spank/slurm/switches.hpp"

namespace fabric_check {
namespace {

// Slurm passes a notice on by itself, and drops it if the job has ended by then.
constexpr std::chrono::milliseconds notice_time{500};

constexpr std::string_view ended_run_error = "the run that was checked is over";

struct KeptCensus {
  static constexpr int version = 1;
  std::int64_t time = 0;
  std::int64_t lifetime = 0;
  Census census;
  FABRIC_CHECK_FIELDS(KeptCensus, time, lifetime, census);
};

class SlurmController : public Controller {
 public:
  explicit SlurmController(Hook hook) : hook_(std::move(hook)) {}

  [[nodiscard]] Time now() const override { return Clock::now(); }
  void sleep_for(Duration pause) override { std::this_thread::sleep_for(pause); }
  // libslurm is opened only now, so that a healthy node's health check never loads it.
  bool run_until(Time deadline, std::function<void()> work) override {
    const auto finished = finish_by(deadline, [work = std::move(work)] { return open_slurm().map(work); });
    if (finished && !*finished) hook_.log(finished->error());
    return finished && *finished;
  }

  Result<PoolNode> load_node(const std::string& name) override { return fabric_check::load_node(name); }
  Result<JobRecord> load_job(std::uint32_t job) override { return fabric_check::load_job(job); }
  std::vector<JobRecord> load_components(std::uint32_t job) override { return fabric_check::load_components(job); }
  Result<std::map<std::string, Hosts>> partitions(const std::string& wanted) override {
    return nodes_by_partition(cache(partitions_cache), wanted);
  }
  SwitchTree switch_tree() override {
    const Result<SwitchTree> tree = load_switch_tree(cache(switches_cache));
    if (!tree) hook_.log(tree.error());
    return tree.value_or(SwitchTree{});
  }
  Result<std::vector<PoolNode>> load_pool() override { return fabric_check::load_pool(); }
  Result<bool> has_equal_ahead(const JobRecord& job, std::uint32_t priority) override {
    return fabric_check::has_equal_ahead(job, priority);
  }

  std::optional<Census> recall_census() override {
    const auto kept = read_recent<KeptCensus>(cache(census_cache), std::numeric_limits<int>::max());
    return kept && seconds_since_epoch() < kept->time + kept->lifetime ? std::optional{kept->census} : std::nullopt;
  }
  void keep_census(const Census& census, std::chrono::seconds lifetime) override {
    keep_recent(cache(census_cache), KeptCensus{seconds_since_epoch(), lifetime.count(), census});
  }

  Result<bool> reserve(const Reservation& reservation, Lasts lasts) override {
    return create_reservation(reservation, lasts);
  }
  void unreserve(const std::string& name) override { delete_reservation(name); }
  Result<> drain_node(const std::string& name, const std::string& reason) override {
    return fabric_check::drain_node(name, reason);
  }

  Result<> resume_node(const PoolNode& node) override { return fabric_check::resume_node(node); }
  Result<> set_node_comment(const std::string& name, const std::string& comment,
                            std::optional<std::uint32_t> weight) override {
    return fabric_check::set_node_comment(name, comment, weight);
  }
  Result<> set_node_weight(const std::string& name, std::uint32_t weight) override {
    return fabric_check::set_node_weight(name, weight);
  }
  void notify(const Notice& notice) override { send_notice(hook_.config, notice, hook_.job); }

  // A site's prolog may fail for a job that does not exist, and Slurm then drains the node.
  [[nodiscard]] bool may_test() const override { return hook_.config.auto_test.value_or(!site_has_own_prolog()); }
  Verdict test(const Hosts& hosts, Reserve reserve, Time deadline) override {
    const TestRequest request{hook_.config_path, hook_.config.timeout, false, deadline, reserve == Reserve::no};
    return reserve == Reserve::yes ? check_reserved(hosts, request) : check_outside_jobs(hosts, request);
  }

  [[nodiscard]] RestartLimits restart_limits() const override { return fabric_check::restart_limits(); }
  Result<bool> runs_script(const std::string& node, std::uint32_t job) override {
    return fabric_check::runs_script(node, job);
  }

  Result<> update_job(std::uint32_t job, const JobUpdate& update) override {
    return fabric_check::update_job(job, update);
  }
  Result<> requeue_job(std::uint32_t leader, bool hold) override {
    if (hook_.run_has_ended()) return tl::unexpected(std::string{ended_run_error});
    return fabric_check::requeue_job(leader, hold);
  }
  Result<> leave_follower(const FollowUp& work) override {
    return spawn_detached({own_executable(), "internal-follow", encode_versioned(work, 1)},
                          environment_entries(site_program_environment()));
  }

  Result<> fail_job(std::uint32_t job, const std::string& notice) override {
    if (hook_.run_has_ended()) return tl::unexpected(std::string{ended_run_error});
    if (notify_job(job, notice)) sleep_for(notice_time);
    return fabric_check::fail_job(job);
  }

  Result<> tell_job(std::uint32_t leader, const std::string& notice) override {
    return notify_job(leader, notice).map([&] { sleep_for(notice_time); });
  }

  Result<> signal_job(std::uint32_t leader, int signal, Signalled whom) override {
    return fabric_check::signal_job(leader, signal, whom);
  }

 private:
  // An administrator's command is not one of a node's hooks, and asks afresh.
  [[nodiscard]] std::string cache(const char* path) const { return hook_.node.empty() ? "" : path; }

  Hook hook_;
};

}  // namespace

std::shared_ptr<Controller> slurm_controller(const Hook& hook) { return std::make_shared<SlurmController>(hook); }

}  // namespace fabric_check
