// The health check of one simulated node, from a drain to its return.
#include "core/duties/health_check.hpp"

#include "core/policy/drains/resuming.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/report/status/cluster_status.hpp"
#include "tests/simulator/made_machine.hpp"
#include "tests/simulator/simulated_node.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check::simulator {
namespace {

class HealthCheck : public testing::Test {
 protected:
  HealthCheck() {
    machine_.add_infiniband({});
    check();
  }

  // So many health checks, five minutes apart.
  void check(int times = 1) {
    for (; times > 0; --times) {
      moment_.wall_clock += 300;
      moment_.inventory = machine_.inventory;
      const auto controller = std::make_shared<Scheduler>(state_, Time{});
      controller->wall_clock = moment_.wall_clock;
      check_health(make_duty("n0", std::nullopt, config_, memory_, moment_, controller));
    }
  }

  void drain_and_repair() {
    machine_.take_down("mlx5_0:1");
    check();
    EXPECT_TRUE(node().drained_by_us());
    machine_.port("mlx5_0:1") = healthy_port_;
  }

  // As a job's prolog on another node would.
  void drain_for_silence(Outcome of_tests) {
    node() = {"n0", true, false, drain_reason(port_finding("port-unreachable")), moment_.wall_clock};
    memory_.undrained_at.reset();
    state_.test = [this, of_tests](const Hosts& /*hosts*/) {
      ++tests_;
      return Verdict{.outcome = of_tests};
    };
  }

  PoolNode& node() { return state_.node("n0"); }

  MadeMachine machine_{0};
  Port healthy_port_ = MadeMachine{0}.add_infiniband({});
  Config config_;
  NodeMemory memory_;
  NodeMoment moment_{.wall_clock = 100 * day_seconds, .boot = {"first", day_seconds}};
  SchedulerState state_ = running_job({"n0", "n1", "n2", "n3"}, 0);
  int tests_ = 0;
};

TEST_F(HealthCheck, ALocalFaultTakesThreePassesInARow) {
  drain_and_repair();
  check(2);
  machine_.take_down("mlx5_0:1");
  check();
  machine_.port("mlx5_0:1") = healthy_port_;
  check(2);
  EXPECT_TRUE(node().drained);
  check();
  EXPECT_TRUE(node().in_service());
}

TEST_F(HealthCheck, AHealthyNodeAsksTheControllerOnceAnHour) {
  state_.calls.clear();
  check(24);
  EXPECT_EQ(state_.calls, (std::map<std::string, int>{{"node", 2}}));
}

TEST_F(HealthCheck, UnderMaintenanceALinkThatIsDownIsOnlyAWarning) {
  node().under_maintenance = true;
  machine_.take_down("mlx5_0:1");
  check(3);
  EXPECT_TRUE(node().in_service() && node().weight == 1 && state_.notices.empty());
  EXPECT_EQ(cluster_status(state_.pool, {}, config_, 0, {}).items.at(0).trouble, Trouble::warning);
  node().under_maintenance = false;
  check();
  EXPECT_TRUE(node().drained_by_us());
}

TEST_F(HealthCheck, AResumeByHandStartsTheCountOfDropsAfresh) {
  config_.policy.findings["link-flapping"] = Gravity::drain;
  const auto drop = [&](int times) {
    moment_.drops["mlx5_0:1"] += times;
    check(2);
  };
  drop(3);
  ASSERT_TRUE(node().drained_by_us());
  node() = {.name = "n0", .comment = node().comment};
  check(2);
  drop(2);
  EXPECT_TRUE(node().in_service());
  drop(1);
  EXPECT_TRUE(node().drained_by_us());
}

TEST_F(HealthCheck, ANodeThatWentDownForItsRepairComesBack) {
  drain_and_repair();
  node().down = true;
  check(3);
  EXPECT_TRUE(node().in_service());
}

TEST_F(HealthCheck, ANodeThatIsToBeRebootedIsLeftAlone) {
  drain_and_repair();
  node().condemned = true;
  check(5);
  EXPECT_TRUE(node().drained);
  node().condemned = false;
  check();
  EXPECT_TRUE(node().in_service());
}

TEST_F(HealthCheck, ANodeThatARebootWasToLeaveDownIsLeftDown) {
  drain_and_repair();
  node() = {"n0", false, true, node().reason + " : reboot complete"};
  check(5);
  EXPECT_TRUE(node().down);
}

TEST_F(HealthCheck, ANodeThatHasLostItsHistoryStaysDrainedWhileItsCardIsGone) {
  drain_and_repair();
  const Inventory whole = machine_.inventory;
  machine_.remove("mlx5_0:1");
  memory_ = {};
  check(6);
  EXPECT_TRUE(node().drained);
  machine_.inventory = whole;
  check(3);
  EXPECT_TRUE(node().in_service());
}

TEST_F(HealthCheck, ANodeThatHasLostItsHistoryComesBackOnAnotherPortOfTheSameKind) {
  drain_and_repair();
  machine_.take_down("mlx5_0:1");
  memory_ = {};
  check(4);
  EXPECT_TRUE(node().drained);
  machine_.add_infiniband({});
  check(4);
  EXPECT_TRUE(node().in_service());
}

TEST_F(HealthCheck, TheSitesOwnCheckMustPassFirst) {
  config_.resume_check = "/usr/sbin/nhc";
  moment_.resume_check = tl::unexpected(std::string{"exited with 1"});
  drain_and_repair();
  check(5);
  EXPECT_TRUE(node().drained);
  EXPECT_EQ(memory_.log.back(), "did not resume n0: resume_check: exited with 1");
  moment_.resume_check = {};
  check();
  EXPECT_TRUE(node().in_service());
}

TEST_F(HealthCheck, AnUnknownTestKeepsTheDrainAndIsRunAgain) {
  drain_for_silence(Outcome::unknown);
  check(3);
  const int first_tests = tests_;
  EXPECT_GT(first_tests, 0);
  check(3);
  EXPECT_GT(tests_, first_tests);
  EXPECT_TRUE(node().drained);
  state_.test = [](const Hosts& /*hosts*/) { return Verdict{.outcome = Outcome::ok, .choice = Choice{Fabric::ib}}; };
  check(2);
  EXPECT_TRUE(node().in_service());
}

TEST_F(HealthCheck, NoTestIsStartedWhileSlurmdIsStarting) {
  drain_for_silence(Outcome::ok);
  moment_.slurmd_answers = false;
  check(3);
  EXPECT_EQ(tests_, 0);
  EXPECT_TRUE(node().drained);
}

TEST_F(HealthCheck, WhereNoTestEverGivesAResultTheNextJobIsTheTest) {
  drain_for_silence(Outcome::unknown);
  check(12);
  EXPECT_TRUE(node().drained);
  check(6);
  EXPECT_TRUE(node().in_service());
}

TEST_F(HealthCheck, ANodeComesBackThoughItsDiskIsReadOnly) {
  memory_.disk_is_read_only = true;
  drain_and_repair();
  memory_.reboot();
  check(4);
  EXPECT_TRUE(node().in_service());
}

TEST_F(HealthCheck, AClockThatWasADayAheadDelaysNoResume) {
  moment_.wall_clock += day_seconds;
  drain_for_silence(Outcome::ok);
  state_.test = nullptr;
  check();
  moment_.wall_clock -= day_seconds;
  check(2);
  EXPECT_TRUE(node().drained);
  check(2);
  EXPECT_TRUE(node().in_service());
}

TEST_F(HealthCheck, AFaultyNodeThatStaysInServiceGoesLastAndGetsTheSitesWeightBack) {
  config_.max_drained = {0, false};
  node().weight = 7;
  machine_.take_down("mlx5_0:1");
  check();
  EXPECT_EQ(node().weight, 1'700'000'007U);
  node().weight = 9;
  check();
  EXPECT_EQ(node().weight, 1'700'000'009U);
  config_.mode = Mode::observe;
  check();
  EXPECT_EQ(node().weight, 9U);
  config_.mode = Mode::enforce;
  check();
  machine_.port("mlx5_0:1") = healthy_port_;
  memory_ = {};
  check();
  EXPECT_EQ(node().weight, 9U);
}

TEST_F(HealthCheck, APassLiftsOnlyOurExclusionAndEndsOnlyAWaitThatItCanJudge) {
  JobRecord& job = state_.job;
  job.pending = !(job.running = false);
  job.queued = {.admin_comment = "fabric-check: refusal 1: down", .excluded = {"n3", "n0"}, .restarts = 1};
  job.submitted = moment_.wall_clock;
  job.begin = job.submitted + 3600;
  memory_.on_disk.waiting_jobs = {{simulated_job, "n0", true, true}};
  config_.max_drained = {0, false};
  machine_.take_down("mlx5_0:1");
  check();
  EXPECT_EQ(job.queued.excluded.size(), 2U);
  machine_.port("mlx5_0:1") = healthy_port_;
  check(2);
  EXPECT_EQ(job.queued.excluded, Hosts{"n3"});
  EXPECT_EQ(job.begin, job.submitted + 3600);
  memory_.on_disk.waiting_jobs.at(0).needs_traffic = false;
  check();
  EXPECT_EQ(job.begin, moment_.wall_clock);
  EXPECT_TRUE(memory_.history().waiting_jobs.empty());

  const std::int64_t users_start = job.begin = moment_.wall_clock + 1000;
  memory_.on_disk.waiting_jobs = {{simulated_job, "", true, false}};
  check();
  EXPECT_EQ(job.begin, users_start);
}

TEST(Probation, DoublesEachTimeUpToALimit) {
  for (const auto& [times, hold] : {std::pair{0, 600}, {1, 600}, {2, 1200}, {3, 2400}, {11, 614400}, {999, 614400}}) {
    const History history{.drain = OwnDrain{"port-unreachable", "mlx5_0:1", 1000, 3}, .probations = times};
    EXPECT_EQ(next_resume_step(history, {}, 1000 + hold - 1), ResumeStep::wait) << times;
    EXPECT_NE(next_resume_step(history, {}, 1000 + hold), ResumeStep::wait) << times;
  }
}

}  // namespace
}  // namespace fabric_check::simulator
