// What a failed verdict does at the controller, and what that costs it.
#include "core/duties/enacting.hpp"

#include "core/duties/job_check.hpp"
#include "core/policy/drains/drain_lock.hpp"
#include "core/policy/jobs/following.hpp"
#include "core/policy/jobs/waking.hpp"
#include "tests/simulator/simulated_node.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check::simulator {
namespace {

using namespace std::chrono_literals;
using testing::Contains;

class Enacted : public testing::Test {
 protected:
  // The job runs again, and is refused for a fault that peers found on those ranks.
  std::vector<std::string> refuse(std::string_view faulty) {
    state_.job.running = true;
    state_.job.pending = false;
    state_.job.queued.excluded.clear();
    const Finding finding = port_finding("port-unreachable");
    const Verdict verdict{.outcome = Outcome::failed,
                          .findings = {{finding, ranks(faulty)}},
                          .sightings = {{{.finding = finding, .twice = true}, ranks(faulty)}}};
    const Duty duty = make_duty("n0", simulated_job, config_, memory_, {}, scheduler_);
    return enact(duty, {hosts_}, {}, verdict, scheduler_->now() + 8s).actions;
  }

  void follow() {
    ActionLog actions{[](const std::string& action) { ADD_FAILURE() << action; }};
    follow_up(state_.follower.value(), *scheduler_, actions);
  }

  [[nodiscard]] bool is_locked() const {
    return std::any_of(state_.reservations.begin(), state_.reservations.end(),
                       [](const Reservation& one) { return one.name == drain_lock_name; });
  }

  Hosts hosts_{"n0", "n1", "n2", "n3"};
  Config config_{.max_drained = {1, false}};
  NodeMemory memory_;
  SchedulerState state_ = running_job(hosts_, 100);
  std::shared_ptr<Scheduler> scheduler_ = std::make_shared<Scheduler>(state_, Time{});
};

TEST_F(Enacted, ADrainCountsBeforeAndUnderTheLockAndNeedsNoExclusion) {
  EXPECT_THAT(refuse("2"), Contains("requeued the job (refusal 1)"));
  EXPECT_EQ(state_.drained(), Hosts{"n2"});
  EXPECT_EQ(state_.calls["node table"], 2);
  EXPECT_EQ(state_.calls["job table"], 0);
  EXPECT_FALSE(is_locked());
}

TEST_F(Enacted, WithTheBudgetSpentAnOutageFetchesOneTableAndTakesNoLock) {
  refuse("2");
  state_.calls.clear();
  for (int job = 0; job < 50; ++job) EXPECT_THAT(refuse("1"), Contains("did not drain n1: max_drained (1) is reached"));
  EXPECT_EQ(state_.tables_fetched(), 1);
  EXPECT_EQ(state_.calls["reserve"], 2) << "for the restarts of the second and third refusals";
  EXPECT_EQ(state_.drained(), Hosts{"n2"});
  EXPECT_EQ(state_.job.queued.excluded, Hosts{"n1"});
}

TEST_F(Enacted, AResumedNodeOrALargerBudgetCountsAtOnce) {
  refuse("2");
  refuse("1");
  state_.node("n2") = {"n2"};
  refuse("1");
  refuse("3");
  EXPECT_EQ(state_.drained(), Hosts{"n1"});
  state_.calls.clear();
  refuse("3");
  EXPECT_EQ(state_.tables_fetched(), 0);
  config_.max_drained.amount = 2;
  refuse("3");
  EXPECT_EQ(state_.drained(), (Hosts{"n1", "n3"}));
}

TEST_F(Enacted, MoreNodesWithOneFaultThanTheBudgetAreAnIncident) {
  EXPECT_THAT(refuse("1-3"), Contains(testing::AllOf(StartsWith("did not drain n[1-3]"), HasSubstr("incident"))));
  EXPECT_EQ(state_.drained(), Hosts{});
  config_.max_drained.amount = 3;
  refuse("1-3");
  EXPECT_EQ(state_.drained(), (Hosts{"n1", "n2", "n3"}));
}

TEST_F(Enacted, MaintenanceCountsHoweverManyNodesShowTheFault) {
  hosts_ = expand_hosts("n[0-39]").value();
  state_ = running_job(hosts_, 0);
  for (const std::string& host : hosts_) state_.node(host).under_maintenance = true;
  for (int job = 0; job < 3; ++job)
    EXPECT_THAT(refuse("1-19"), Contains("did not drain n[1-19]: it is under a maintenance reservation"));
  EXPECT_EQ(state_.tables_fetched(), 1);
}

TEST_F(Enacted, ADrainThatCannotHappenFetchesNoTable) {
  state_.node("n1") = {"n1", true, false, "bad fan"};
  EXPECT_THAT(refuse("1"), Contains("did not drain n1: it is out of service already"));
  config_.mode = Mode::observe;
  EXPECT_THAT(refuse("2"), Contains(StartsWith("would drain n2")));
  config_ = {.max_drained = {0, false}};
  EXPECT_THAT(refuse("2"), Contains("did not drain n2: max_drained (0) is reached"));
  EXPECT_EQ(state_.tables_fetched(), 0);
  EXPECT_EQ(state_.drained(), Hosts{});
}

// A second waiter that had seen the same ended lock would delete the first one's new lock.
TEST_F(Enacted, AWaiterDeletesNoLockAndDrainsOnceTheControllerHasRemovedIt) {
  state_.reservations = {{drain_lock_name, {"n3"}}};
  EXPECT_THAT(refuse("2"), Contains("drained nothing: another node holds the reservation fabric-check-lock"));
  EXPECT_TRUE(is_locked());
  EXPECT_LT(state_.calls["reserve"], 10);
  EXPECT_FALSE(state_.job.running);

  scheduler_->meanwhile = [&, tries = 0](std::string_view call) mutable {
    if (call == "reserve" && ++tries == 3) state_.reservations.clear();
  };
  refuse("2");
  EXPECT_EQ(state_.drained(), Hosts{"n2"});
}

TEST_F(Enacted, AHolderThatWasHeldUpNeitherDrainsNorDeletesWhatMayBeAnothersLock) {
  scheduler_->meanwhile = [&](std::string_view call) {
    if (call == "node table" && is_locked()) scheduler_->sleep_for(90s);
  };
  refuse("2");
  EXPECT_EQ(state_.drained(), Hosts{});
  EXPECT_TRUE(is_locked());
}

TEST_F(Enacted, ANodeIsExcludedOnlyIfALikeOneInServiceIsNear) {
  config_.max_drained = {0, false};
  for (const std::string& host : hosts_) state_.node(host).kind = "gpu";
  refuse("2");
  EXPECT_EQ(state_.job.queued.excluded, Hosts{});
  EXPECT_LT(state_.calls["node"], 20);
  state_.node("spare9") = {.name = "spare9", .down = true, .kind = "gpu"};
  refuse("2");
  EXPECT_EQ(state_.job.queued.excluded, Hosts{});
  state_.node("spare9").down = false;
  refuse("2");
  EXPECT_EQ(state_.job.queued.excluded, Hosts{"n2"});
  refuse("1-2");
  EXPECT_EQ(state_.job.queued.excluded, Hosts{});
}

TEST_F(Enacted, ARestartKeepsTheJobsNodesAndPlaceUntilItRuns) {
  state_.job.nice = 50;
  state_.job.requeueable = false;
  refuse("2");
  EXPECT_TRUE(state_.job.pending && !state_.job.requeueable);
  EXPECT_EQ(state_.reservations.at(0).nodes, (Hosts{"spare0", "n0", "n1", "n3"}));
  follow();
  EXPECT_EQ(state_.job.begin - state_.job.submitted, 1);
  EXPECT_TRUE(state_.reservations.empty());
  EXPECT_EQ(state_.job.priority, 1001U);
  refuse("1");
  follow();
  EXPECT_EQ(state_.job.priority, 1001U);

  const Verdict passed =
      after_refusals(make_duty("n0", simulated_job, config_, memory_, {}, scheduler_), {}, Time::max());
  EXPECT_EQ(passed.own_restarts, 2);
  EXPECT_FALSE(state_.is_pinned);
  EXPECT_EQ(state_.job.nice, 50);
}

TEST_F(Enacted, ABackfilledJobIsNotPutAheadOfThoseThatItPassed) {
  state_.job.backfilled = state_.has_equal_ahead = true;
  refuse("2");
  follow();
  EXPECT_TRUE(state_.is_pinned);
  EXPECT_EQ(state_.job.priority, 1000U);
}

TEST_F(Enacted, AHoldThatIsSetWhileTheQueueIsFetchedStands) {
  state_.job.backfilled = true;
  refuse("2");
  scheduler_->meanwhile = [&](std::string_view call) {
    if (call == "job table") state_.job.priority = 0;
  };
  follow();
  EXPECT_EQ(state_.job.priority, 0U);
  EXPECT_TRUE(state_.reservations.empty());
}

TEST_F(Enacted, AStartThatSomebodyHasSetMeanwhileStands) {
  refuse("2");
  state_.job.begin = 99999;
  follow();
  EXPECT_EQ(state_.job.begin, 99999);
  EXPECT_TRUE(state_.reservations.empty());
}

TEST_F(Enacted, ARepairThatComesBeforeTheFollowerStillEndsTheWait) {
  for (int refusal = 0; refusal < 8; ++refusal) refuse("2");
  state_.job.completing = false;
  ActionLog actions{[](const std::string& /*action*/) {}};
  const auto wake = [&](const WaitingJob& waiting) {
    return wake_job(waiting, Repair::all_faults, state_.job.submitted, *scheduler_, actions);
  };
  const std::optional<WaitingJob> left = wake({.job = simulated_job, .waits = true});
  ASSERT_TRUE(left.has_value());
  follow();
  const std::int64_t after_wait = state_.job.begin;
  EXPECT_FALSE(wake(*left).has_value());
  EXPECT_LT(state_.job.begin, after_wait);
}

TEST_F(Enacted, WhereSlurmMaySkipThePrologAJobKeepsClearOfThat) {
  state_.limits = {.may_skip_prolog = true, .defers_batch = true};
  const auto wait_after = [&](std::string_view faulty) {
    refuse(faulty);
    follow();
    return state_.job.begin - state_.job.submitted;
  };
  EXPECT_EQ(wait_after("2"), 3);
  state_.node("n0").busy = true;
  EXPECT_EQ(wait_after("2"), 124);
  state_.limits.defers_batch = false;
  EXPECT_EQ(wait_after("2"), 3);
  EXPECT_EQ(wait_after("2"), 124) << "a wait, after three restarts";
}

TEST_F(Enacted, InAnIncidentAJobWaitsAndShunsNoNode) {
  EXPECT_THAT(refuse("1-3"), Contains("requeued the job (refusal 1); it waits for a repair, or 10 s"));
  EXPECT_TRUE(state_.reservations.empty());
}

TEST_F(Enacted, ASlowControllerCostsNoMoreThanItsTime) {
  scheduler_->latency = 10s;
  EXPECT_THAT(refuse("2"), Contains("gave up on requeueing: the controller does not answer"));
  EXPECT_EQ(scheduler_->now(), Time{8s});
}

}  // namespace
}  // namespace fabric_check::simulator
