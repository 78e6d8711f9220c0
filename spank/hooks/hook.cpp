#include "spank/hooks/hook.hpp"

#include <unistd.h>

#include "core/base/text.hpp"
#include "core/checks/itself/itself.hpp"
#include "core/duties/recording.hpp"
#include "core/observe/libraries/settings_files.hpp"
#include "core/policy/partition_settings.hpp"
#include "core/report/metrics.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/hooks/slurm_controller.hpp"
#include "spank/hooks/this_node.hpp"
#include "spank/run_directory.hpp"
#include "spank/shared_node.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {

namespace {

// It needs no settings, since those may be the obstacle.
void note_obstacle(const std::string& subject, std::optional<std::uint32_t> job,
                   const std::optional<Finding>& obstacle) {
  Hook hook{.node = own_node_name(), .job = job, .subject = subject, .started = Clock::now()};
  hook.deadline = hook.started + helper_share.of(hook.config.timeout);
  try {
    const Duty duty = hook.duty();
    if (!job) use_remembered_slurm_conf(duty.own->history());
    record_obstacle(duty, obstacle);
  } catch (const std::exception& error) {
    hook.log(std::string{"not recorded: "} + error.what());
  }
}

}  // namespace

void Hook::note(const Result<>& result) const {
  if (!result) log("not recorded: " + result.error());
}

StoredResult Hook::result(const Hosts& hosts, const Verdict& verdict) const {
  return {job.value_or(0), seconds_since_epoch(), seconds(), fold_hosts(hosts), verdict, {}, partition};
}

NodeContext Hook::context(History history) const {
  NodeContext context = live_context(config, std::move(history));
  context.access_of_user = [whom = user, settings = config](const std::vector<Port>& ports) {
    return access_errors(ports, whom, settings, Clock::now() + user_access_share.of(settings.timeout));
  };
  context.site_files = read_site_settings();
  if (!job) context.read_gpus = gpu_reader("");
  if (!user) return context;
  context.tidies = config.chooses_ports();
  context.runs_without_devices = true;
  context.runs_another_job = [own = job.value_or(0)] { return runs_step_of_another_job(own); };
  context.observing = config.mode == Mode::observe;
  // Only the hard limit is known here. Each step repairs the soft one.
  const std::uint64_t hard = take_memlock().hard;
  if (!steps_use_pam() && user->uid != 0) context.memlock = {hard, hard};
  return context;
}

Duty Hook::duty() const {
  Duty made{node, job, config, deadline, slurm_controller(*this), this_node(*this)};
  made.is_roots_job = user && user->uid == 0;
  return made;
}

void Hook::write_metrics(const Verdict& verdict, int rank) const {
  if (config.metrics_file.empty()) return;
  const History history = history_file(node).read().value_or(History{});
  note(replace_file(config.metrics_file, metrics_text(verdict, rank, history, seconds(), seconds_since_epoch()), 0644));
}

Hook make_hook(const std::string& config_path, const std::string& subject, std::optional<std::uint32_t> job) {
  Hook hook{
      .node = own_node_name(), .job = job, .subject = subject, .config_path = config_path, .started = Clock::now()};
  hook.config = or_throw(site_config(config_path, hook.node));
  if (job) {
    hook.partition = own_variable("SLURM_JOB_PARTITION");
    hook.config = hook.config.in_partition(hook.partition);
  }
  hook.deadline = hook.started + helper_share.of(hook.config.timeout);
  return hook;
}

Hook make_survey_hook(const std::string& config_path) {
  Hook hook{.node = own_node_name(), .subject = "survey", .started = Clock::now()};
  const Config site = site_config(config_path, hook.node).value_or(Config{});
  hook.config = {.timeout = site.timeout, .tcp_ports = site.tcp_ports, .through_rdma_cm = site.through_rdma_cm};
  hook.deadline = hook.started + helper_share.of(hook.config.timeout);
  return hook;
}

Exit run_hook(const Arguments& arguments, std::optional<std::uint32_t> job,
              const std::function<Exit(const Hook&)>& work) {
  if (getuid() != 0) throw std::runtime_error("the prolog, the epilog and the health check run as root");
  const std::string subject = job ? "job " + std::to_string(*job) : "health";
  Hook hook;
  try {
    hook = make_hook(arguments.config, subject, job);
  } catch (const std::runtime_error& error) {
    log_decision(subject + ": nothing checked or changed: " + error.what());
    note_obstacle(subject, job, invalid_settings(error.what()));
    return Exit::bad_input;
  }
  if (strictest_settings(hook.config, all_partitions(hook.config)).mode == Mode::off) {
    if (!job) note_obstacle(subject, job, std::nullopt);
    return Exit::usable;
  }
  // The helper itself ends with _exit().
  std::atexit([] { log_decision("unknown: libslurm ended the check; run 'fabric-check doctor' on this node"); });
  try {
    return work(hook);
  } catch (const std::exception& error) {
    hook.log(std::string{"unknown: "} + error.what());
    if (!job) note_obstacle(subject, job, incomplete_check(error.what()));
    return Exit::unknown;
  }
}

std::uint32_t number_from_slurmd(const char* variable) {
  const auto number = parse_integer<std::uint32_t>(own_variable(variable));
  if (!number)
    throw std::runtime_error(std::string{variable} + " is not set to a number: this command is for slurmd to run");
  return *number;
}

}  // namespace fabric_check
