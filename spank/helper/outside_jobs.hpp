// Root's work on nodes outside any job, through `srun --no-allocate`. Slurm runs the prolog for that, and no epilog.
#pragma once

#include <mutex>

#include "core/model/options.hpp"
#include "core/policy/testing/node_tests.hpp"
#include "spank/slurm/programs.hpp"

namespace fabric_check {

struct TestRequest {
  std::string config;  // The path that was given, if any.
  std::chrono::seconds timeout{};
  bool full = false;
  Time deadline = Time::max();
  bool is_for_switch = false;  // As in Duty.

  bool is_sweep = false;
  bool is_for_survey = false;  // The nodes record nothing, and ignore what the settings say of their ports.

  [[nodiscard]] Options options() const { return {.full = full, .is_brief = is_sweep}; }
  [[nodiscard]] const char* kind() const {
    if (is_for_survey) return "survey";
    if (is_sweep) return "sweep";
    if (is_for_switch) return "switch";
    return full ? "full" : "plain";
  }
};

// One check of these nodes together. It is `unknown` if it could not be run.
Verdict check_outside_jobs(const Hosts& hosts, const TestRequest& request);
// Such a check got no adapter, since those are resources of jobs; or srun could not find the nodes, as before
// Slurm 23.11 it cannot those of a cloud.
bool needs_a_job(const Verdict& verdict);
// Gives the nodes that have a job. If there are none, it does the work, and keeps the scheduler off the nodes
// meanwhile. A site's prolog may reset the GPUs of a job, so where there is one, no work is done without that
// reservation.
Result<RankSet> run_if_idle(const Hosts& hosts, const std::function<void()>& work);
// For that work: ends the reservation once it is not needed.
void release_nodes();
// check_outside_jobs as that work. If a node has just been given a job, there is no check.
Verdict check_reserved(const Hosts& hosts, const TestRequest& request);

// From now on, Ctrl-C and the like delete a test's reservation before they end this process. It must have no other
// thread.
void release_nodes_on_interrupt();
// While this lock is held, an interrupt is its holder's to handle. A process that simply ended would kill its srun,
// whose tasks would then stay on the nodes.
[[nodiscard]] std::unique_lock<std::mutex> delay_interrupts();

}  // namespace fabric_check
