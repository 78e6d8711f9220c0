// `on_fault` at the controller, and what a node keeps of the jobs that its ports have interrupted.
#include "core/policy/jobs/intervening.hpp"

#include <gtest/gtest.h>

#include "core/duties/run_records.hpp"
#include "core/policy/jobs/refusal_count.hpp"
#include "core/policy/ledger/records.hpp"
#include "tests/unit/hooks/checked_cluster.hpp"

namespace fabric_check::simulator {
namespace {

struct FaultedJob {
  // Gives whether the job has left its nodes. It then runs again, with no exclusion.
  bool meet_fault() {
    order.moves = {{std::string{marks::moved}, ++order.time, "link-dropped", "mlx5_0:1", "n2"}};
    slurm.job.queued.excluded.clear();
    Scheduler controller{slurm, {}};
    ActionLog actions{[](const std::string& /*action*/) {}};
    EXPECT_TRUE(intervene(order, controller, actions));
    return !std::exchange(slurm.job.running, true);
  }

  SchedulerState slurm = running_job({"n1", "n2", "n3"}, 1);
  Intervention order{.job = simulated_job, .action = OnFault::requeue, .is_by_root = true, .at_fault = {"n2"}};
};

TEST(Intervening, ARequeuedJobKeepsItsPlaceAndItsRestartCount) {
  FaultedJob job;
  job.slurm.job.priority = usual_priority;
  ASSERT_TRUE(job.meet_fault());
  EXPECT_EQ(job.slurm.job.queued.excluded, Hosts{"n2"});
  EXPECT_EQ(job.slurm.follower.value().priority, usual_priority);
  EXPECT_EQ(job.slurm.follower.value().kept_nodes, (Hosts{"spare0", "n1", "n3"}));
  EXPECT_EQ(count_refusals(job.slurm.job.queued).total, 0) << "the script must know that it has run before";
}

TEST(Intervening, ItIsRequeuedThreeTimesAtMostWhereverThatIsCounted) {
  const std::map<std::string, void (*)(FaultedJob&)> sites{
      {"marks", [](FaultedJob& /*job*/) {}},
      {"no prolog", [](FaultedJob& job) { job.order.is_by_root = false; }},
      {"overwritten", [](FaultedJob& job) { job.slurm.job.queued.admin_comment = "the site's"; }}};
  for (const auto& [name, before_each_run] : sites) {
    FaultedJob job;
    int moves = 0;
    for (int fault = 0; fault < 6; ++fault) {
      before_each_run(job);
      moves += job.meet_fault() ? 1 : 0;
    }
    EXPECT_EQ(moves, 3) << name;
    EXPECT_NE(job.slurm.told.back().find("not requeued, since it has been 3 times"), std::string::npos) << name;
  }
}

TEST(Intervening, OnlyItsOwnRequestRequeuesANoRequeueJobAndNothingAnInteractiveOne) {
  FaultedJob job;
  job.slurm.job.requeueable = false;
  EXPECT_FALSE(job.meet_fault());
  job.order.is_own_request = true;
  EXPECT_TRUE(job.meet_fault());
  EXPECT_FALSE(job.slurm.job.requeueable);
  job.slurm.job.batch = false;
  EXPECT_FALSE(job.meet_fault());
}

TEST(Intervening, AScriptGetsASignalOnlyIfItHandlesIt) {
  for (const bool handles : {false, true}) {
    FaultedJob job;
    job.order.action = OnFault::usr1;
    job.order.script_handles_signal = handles;
    EXPECT_FALSE(job.meet_fault());
    EXPECT_EQ(job.slurm.signals.front(), (std::pair{SIGUSR1, handles ? Signalled::script : Signalled::steps}));
    EXPECT_EQ(job.slurm.signals.back(), (std::pair{SIGUSR1, Signalled::steps}));
    EXPECT_EQ(job.slurm.signals.size(), handles ? 2U : 1U);
  }
}

TEST(Interruptions, TwoInAWeekMakeTheNodeGoLastUntilTheWeekIsOver) {
  CheckedCluster cluster{4, 2};
  const auto end_job = [&](std::uint32_t job, Use use, Ending ending) {
    cluster.check_all(day_seconds);
    record_run(cluster.duty_of(1), {.id = job, .ending = ending},
               {.ports = {{.port = "mlx5_0:1", .use = use, .drops = 1, .outlasted_retries = true}}}, {});
  };
  end_job(7, Use::used, Ending::failed);
  end_job(8, Use::unused, Ending::failed);
  end_job(9, Use::used, Ending::succeeded);
  EXPECT_EQ(cluster.slurm.pool[1].weight, 1U);
  EXPECT_EQ(cluster.rows(), Lines{});

  end_job(10, Use::used, Ending::timed_out);
  const Lines why{"repeat n1 link-dropped: it has interrupted jobs 7 and 10 within a week, so the node goes last"};
  EXPECT_EQ(cluster.rows(), why);
  cluster.memories[1] = {};
  cluster.check_all();
  EXPECT_EQ(cluster.rows(), why) << "the marks bring a lost history back";
  EXPECT_GT(cluster.slurm.pool[1].weight, 1U);

  cluster.check_all(5 * day_seconds);
  EXPECT_EQ(cluster.slurm.pool[1].weight, 1U);
  EXPECT_EQ(cluster.rows(), Lines{});
}

}  // namespace
}  // namespace fabric_check::simulator
