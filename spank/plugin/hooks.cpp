// The SPANK hooks. Each returns 0: an error from any of them could drain a node, or let a refused job look successful.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/model/options.hpp"
#include "spank/pending_check.hpp"
#include "spank/plugin/afterwards.hpp"
#include "spank/plugin/apply.hpp"
#include "spank/plugin/consult.hpp"
#include "spank/plugin/hiding.hpp"
#include "spank/plugin/image_lookout.hpp"
#include "spank/plugin/missing_prolog.hpp"
#include "spank/plugin/option.hpp"
#include "spank/plugin/outpost.hpp"
#include "spank/run_directory.hpp"
#include "spank/shared_node.hpp"
#include "spank/watcher_line.hpp"

#pragma GCC visibility push(default)
extern "C" {
extern const char plugin_name[];
extern const char plugin_type[];
extern const unsigned int plugin_version;
extern const unsigned int spank_plugin_version;
SPANK_PLUGIN(fabric_check, 1)
}
#pragma GCC visibility pop

namespace fabric_check {
namespace {

constexpr std::uint32_t interactive_step = 0xfffffffa;
constexpr std::uint32_t extern_step = 0xfffffffc;
// A shorter step cannot have moved enough over TCP to be told so.
constexpr std::chrono::seconds least_judged_step{1};

struct Step {
  StepRequest request;
  Result<Fd> claim;  // On its directory.
  TaskUser user;
  Neighbours neighbours;
  bool stands_in = false;        // It has started the check that its node's prolog did not make.
  pid_t step_daemon = getpid();  // Under contain_spank, later hooks run in clones of it.
  Time began = Clock::now();
  std::uint32_t tasks_ended = 0;
  int wait_status = 0;  // That of the first task that failed.
};

// Set in slurmstepd before it forks the tasks, and only if there is anything to do.
std::optional<Step> checked_step;
// In a task, between two of its hooks.
std::optional<Outpost> outpost;
Result<> hiding;

int guarded(const auto& work) noexcept {
  try {
    work();
  } catch (...) {
    slurm_error("fabric-check: internal error in the plugin; the job goes on");
  }
  return 0;
}

TaskUser user_of(spank_t spank) {
  gid_t* groups = nullptr;
  int count = 0;
  spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &groups, &count);
  return {item_of<uid_t>(spank, S_JOB_UID), item_of<gid_t>(spank, S_JOB_GID), {groups, groups + count}};
}

// An `on_fault` on this very srun holds while the step runs. Its first node says so.
std::optional<OnFault> own_action(const StepRequest& request) {
  if (!request.typed || request.rank != 0) return std::nullopt;
  return parse_options(request.items.value_or("")).value_or(Options{}).on_fault;
}

void prepare_step(spank_t spank, int count, char** arguments) {
  StepRequest request{.job = item_of<std::uint32_t>(spank, S_JOB_ID),
                      .step = item_of<std::uint32_t>(spank, S_JOB_STEPID)};
  if (request.step == extern_step) return;
  request.items = given_option() ? given_option() : job_variable(spank, job_option_in_job);
  for (int i = 0; i < count; ++i) request.config = after_prefix(arguments[i], "config=").value_or(request.config);
  const TaskUser user = user_of(spank);
  const bool stands_in = stand_in_for_prolog(spank, request, user);
  const bool has_result = has_pending_check(request.job) || has_stored_result(request.job);
  const bool is_lost = !has_result && has_lost_result(request.job);
  const bool has_work = request.items || has_result;
  if (!has_work && !is_lost) return;
  request.script = request.step == batch_step || request.step == interactive_step;
  request.typed = given_option() && !request.script;
  if (!request.script) {
    request.rank = item_of<int>(spank, S_JOB_NODEID);
    request.nodes = item_of<int>(spank, S_JOB_NNODES);
  }
  Result<Fd> claim = has_work ? make_run_directories(request, user.uid, user.gid)
                              : tl::unexpected("the prolog could not store its result in " + std::string{run_root});
  if (const auto action = own_action(request))
    tell_watcher(request.job, {LocalNote::Kind::action_asked, request.step, *action});
  checked_step = Step{request, std::move(claim), user, find_neighbours(), stands_in};
}

// In a task, as root.
void prepare_task(spank_t spank, const Step& step) {
  const StepRequest& request = step.request;
  if (has_pending_check(request.job))
    wait_for_prolog(request, job_environment(spank), step.user, step.stands_in && request.script && step.claim);
  if (!step.claim) return;
  const bool hides = has_devices_to_hide(request) && !job_variable(spank, relay_variable);
  if (!hides && !step.neighbours.before) return;
  if (auto left = Outpost::leave_behind(user_of(spank))) outpost.emplace(std::move(*left));
  if (hides) hiding = outpost ? hide_devices(request.job) : system_failure("fork");
}

// All of this runs as the user.
void check_task(spank_t spank, const Step& step) {
  StepRequest request = step.request;
  const bool is_first = item_of<int>(spank, S_TASK_ID) == 0;
  const auto unknown = [&](const std::string& why) {
    return unknown_verdict(request, job_environment(spank), why, is_first);
  };
  const bool needs_outpost = outpost && outpost->is_needed();
  if (!needs_outpost && has_nothing_to_apply(request)) return outpost.reset();
  if (!has_stored_result(request.job) && has_lost_refusal(request.job)) {
    if (is_first)
      say_to_user("job refused before it started; there was no room to store the cause, which the node's log has");
    return apply_directives(spank, request, {{Order::refuse}});
  }
  if (!step.claim) return apply_directives(spank, request, unknown(step.claim.error()));
  int count = 0;
  char** command = nullptr;
  if (spank_get_item(spank, S_JOB_ARGV, &count, &command) == ESPANK_SUCCESS && count > 0) request.program = command[0];
  request.script = request.script || (request.nodes == 1 && job_variable(spank, "SLURM_PTY_PORT"));

  const bool is_in_image = outpost && outpost->has_left_host();
  const auto from_outpost = needs_outpost ? outpost->ask(request, job_environment(spank)) : std::nullopt;
  outpost.reset();
  if (needs_outpost) {
    apply_directives(spank, request, from_outpost ? *from_outpost : unknown("no answer from the task's own helper"));
  } else {
    apply_directives(spank, request, directives_for(request, job_environment(spank), is_first));
  }
  if (!hiding && is_first)
    tell_of_failed_hiding(request, job_variable(spank, "SLURMD_NODENAME").value_or(""), hiding.error());
  if (step.neighbours.after && !is_in_image && is_first && request.rank == 0 && !job_variable(spank, relay_variable))
    post_image_lookout(request);
}

void end_task(spank_t spank, Step& step) {
  if (step.wait_status == 0) step.wait_status = item_of<int>(spank, S_TASK_EXIT_STATUS);
  if (++step.tasks_ended != item_of<std::uint32_t>(spank, S_JOB_LOCAL_TASK_COUNT) || !step.claim) return;
  if (job_variable(spank, relay_variable)) return;
  const StepRequest& request = step.request;
  if (own_action(request)) tell_watcher(request.job, {LocalNote::Kind::action_over, request.step});
  if (step.wait_status != 0) tell_answer(spank, request, step.wait_status);
  if (request.rank == 0 && (request.script || Clock::now() - step.began >= least_judged_step))
    tell_afterwards(spank, request, step.user, step.step_daemon);
}

}  // namespace
}  // namespace fabric_check

using namespace fabric_check;

int slurm_spank_init(spank_t spank, int /*count*/, char** /*arguments*/) {
  return guarded([&] { register_option(spank); });
}

int slurm_spank_init_post_opt(spank_t spank, int count, char** arguments) {
  return guarded([&] { spank_remote(spank) == 1 ? prepare_step(spank, count, arguments) : publish_option(spank); });
}

int slurm_spank_task_init_privileged(spank_t spank, int /*count*/, char** /*arguments*/) {
  return guarded([&] {
    if (checked_step) prepare_task(spank, *checked_step);
  });
}

int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
  return guarded([&] {
    if (checked_step) check_task(spank, *checked_step);
  });
}

int slurm_spank_task_exit(spank_t spank, int /*count*/, char** /*arguments*/) {
  return guarded([&] {
    if (checked_step) end_task(spank, *checked_step);
  });
}

int slurm_spank_exit(spank_t spank, int /*count*/, char** /*arguments*/) {
  return guarded([&] {
    if (spank_remote(spank) == 1) mark_others_as_shared(item_of<std::uint32_t>(spank, S_JOB_ID));
    if (!checked_step) return;
    if (checked_step->claim) remove_run_directories(checked_step->request);
    remove_stale_run_directories();
  });
}
