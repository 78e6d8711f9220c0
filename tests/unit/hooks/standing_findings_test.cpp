// A finding from the check that makes it to the one that shows it gone.
#include "core/policy/ledger/standing_findings.hpp"

#include "core/checks/itself/itself.hpp"
#include "core/duties/job_check.hpp"
#include "core/duties/recording.hpp"
#include "core/policy/ledger/records.hpp"
#include "tests/unit/hooks/checked_cluster.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check::simulator {
namespace {

using testing::ElementsAre;

class StandingFindings : public testing::Test, protected CheckedCluster {
 protected:
  StandingFindings() : CheckedCluster{10, 2} {}

  // Node 1 takes part in a job's check, or in a test, with node 2.
  void meet_peer(const std::vector<Finding>& findings, bool is_test = false,
                 const std::vector<MeasuredPort>& measured = {}) {
    now += 60;
    Duty duty = duty_of(1);
    duty.is_test = is_test;
    duty.is_sweep = is_sweep;
    if (!is_test) duty.job = 7;
    NodeCheck check = duty.own->check_alone(duty.own->history(), std::nullopt, Time::max());
    check.hosts = {"n1", "n2"};
    if (sees_gpus) check.inventory.gpus.emplace();
    check.verdict.findings.clear();
    check.verdict.measured = measured;
    check.verdict.outcome = Outcome::ok;
    for (const Finding& finding : findings) {
      add_to(check.verdict.findings, finding, RankSet::of(0));
      check.verdict.outcome = finding.severity == Severity::error ? Outcome::failed : Outcome::warning;
    }
    is_test ? record_test(duty, check) : record_check(duty, check);
  }

  static Finding finding(const std::string& code, Severity severity, const std::string& port = "") {
    return {code, severity, port, "", "this", "that"};
  }

  static MeasuredPort measured(bool compared) {
    return {.detail = {.label = label(0)}, .gbps = 1, .pairs_compared = compared, .has_identical_nodes = compared};
  }

  bool is_sweep = false;
  bool sees_gpus = false;
};

TEST_F(StandingFindings, ASlowLinkIsOneWriteHoweverItsFigureMovesAndOneToGo) {
  for (const double gbps : {200, 100, 200}) {
    machines[1].port(label(0)).rate_gbps = gbps;
    check_all();
  }
  EXPECT_EQ(rows(), Lines{"warning n1 link-slow: observed 200 Gb/s, expected 400 Gb/s"});
  EXPECT_TRUE(status().is_healthy());
  EXPECT_EQ(writes(), 1);
  repair();
  check_all();
  EXPECT_EQ(slurm.pool[1].comment, "");
  EXPECT_EQ(writes(), 1);
  EXPECT_EQ(notices(), Lines{});
}

TEST_F(StandingFindings, TheCheckThatSamplesTheDropsShowsTheFlapping) {
  drops[1][label(1)] = 3;
  check_all();
  EXPECT_THAT(rows(), ElementsAre(StartsWith("warning n1 link-flapping: observed 3 drops")));
  for (int hour = 0; hour < 7; ++hour) check_all(3600);
  EXPECT_EQ(rows(), Lines{});
  EXPECT_EQ(writes(), 2);
}

TEST_F(StandingFindings, ALinkThatIsDownAtEveryOtherCheckStopsCostingWrites) {
  config.max_drained = {0, false};
  const auto flap = [&](int times) {
    for (; times > 0; --times) {
      take_down(1, 1, 0);
      take_down(1, 1, 1);
      check_all();
      repair();
      check_all();
    }
  };
  flap(3);
  // Five are of its marks, and four of the claim for the spent budget.
  EXPECT_EQ(writes(), 9);
  notices();
  flap(100);
  EXPECT_EQ(writes(), 0);
  EXPECT_EQ(notices(), Lines{});
  EXPECT_EQ(rows(), Lines{"error n1 link-down: it comes and goes"});
  EXPECT_GT(slurm.pool[1].weight, slurm.pool[2].weight);
  check_all(steady_after_seconds);
  EXPECT_EQ(rows(), Lines{});
  EXPECT_EQ(slurm.pool[1].weight, slurm.pool[2].weight);
}

TEST_F(StandingFindings, ATestThatPassesEndsTheComingAndGoing) {
  for (int time = 0; time < 3; ++time) {
    meet_peer({finding("tcp-flaky", Severity::warning)});
    meet_peer({});
  }
  EXPECT_EQ(rows(), Lines{"warning n1 tcp-flaky: it comes and goes"});
  meet_peer({}, true);
  EXPECT_EQ(rows(), Lines{});
}

TEST_F(StandingFindings, OnlyACheckThatSeesAsMuchShowsOneGone) {
  meet_peer({finding("pair-unreachable", Severity::error)});
  check_all();
  EXPECT_EQ(rows(), Lines{"error n1 pair-unreachable: observed this, expected that"});
  EXPECT_FALSE(status().is_healthy());
  meet_peer({finding("bandwidth-outlier", Severity::warning, label(0))}, true, {measured(true)});
  meet_peer({});
  meet_peer({}, true, {measured(false)});
  EXPECT_THAT(rows(), ElementsAre(StartsWith("warning n1 bandwidth-outlier")));
  EXPECT_GT(slurm.pool[1].weight, slurm.pool[2].weight);
  meet_peer({}, true, {measured(true)});
  EXPECT_EQ(rows(), Lines{});
  EXPECT_EQ(slurm.pool[1].weight, slurm.pool[2].weight);
}

TEST_F(StandingFindings, ASweepClearsSwappedCablesOnlyOnceOneHasMoved) {
  is_sweep = true;
  MeasuredPort port = measured(true);
  port.detail.far_end = {"leaf1", "1", 5};
  meet_peer({finding("cables-swapped", Severity::warning, label(0))}, true, {port});
  meet_peer({}, true, {port});
  EXPECT_THAT(rows(), ElementsAre(StartsWith("warning n1 cables-swapped")));
  EXPECT_EQ(slurm.pool[1].weight, slurm.pool[2].weight);
  port.detail.far_end = {"leaf2", "2", 5};
  meet_peer({}, true, {port});
  EXPECT_EQ(rows(), Lines{});
  EXPECT_EQ(slurm.pool[1].swept(), now);
}

TEST_F(StandingFindings, SlowNodesThatAreSweptTogetherDoNotClearEachOther) {
  is_sweep = true;
  Finding slow = finding("bandwidth-outlier", Severity::warning, label(0));
  slow.expected = "390 Gb/s";
  MeasuredPort port = measured(true);
  port.gbps = 195;
  meet_peer({slow}, true, {port});
  meet_peer({}, true, {port});
  EXPECT_THAT(rows(), ElementsAre(StartsWith("warning n1 bandwidth-outlier")));
  port.gbps = 380;
  meet_peer({}, true, {port});
  EXPECT_EQ(rows(), Lines{});
}

TEST_F(StandingFindings, ALossStaysWhileItIsSeenWithTooFewWitnesses) {
  MeasuredPort port = measured(false);
  meet_peer({finding("packets-lost", Severity::warning, label(0))}, true, {port});
  meet_peer({}, true, {port});
  EXPECT_THAT(rows(), ElementsAre(StartsWith("warning n1 packets-lost")));
  port.is_lossless = true;
  meet_peer({}, true, {port});
  EXPECT_EQ(rows(), Lines{});
}

TEST_F(StandingFindings, APrologDoesNotClearWhatOnlyTheGpusPathsShow) {
  meet_peer({finding("acs-redirects", Severity::warning, label(0))}, true);
  meet_peer({});
  EXPECT_THAT(rows(), ElementsAre(StartsWith("warning n1 acs-redirects")));
  sees_gpus = true;
  meet_peer({}, true);
  EXPECT_EQ(rows(), Lines{});
}

TEST(Loopbacks, ACardKeepsItsBestFigureUntilItHasMissedItForAMonth) {
  History history;
  const auto after = [&](double gbps, std::int64_t day) {
    history =
        with_loopbacks(history, {{.detail = {.label = "a:1"}, .loopback_gbps = gbps}}, 0, (100 + day) * day_seconds);
    return history.ports.at(0).loopback_gbps;
  };
  EXPECT_EQ(after(390, 0), 390);
  EXPECT_EQ(after(380, 20), 390);
  EXPECT_EQ(after(200, 49), 390);
  EXPECT_EQ(after(200, 50), 200);
}

TEST_F(StandingFindings, AComparisonStaysWhileThePortIsAsItWas) {
  machines[1].port(label(0)).rate_gbps = 200;
  for (int day = 0; day < 10; ++day) check_all(86400);
  meet_peer({});
  EXPECT_THAT(rows(), ElementsAre(StartsWith("warning n1 link-slow")));
  slurm.pool[1].comment = "rack 7";
  check_all();
  EXPECT_EQ(rows().size(), 1U);
  meet_peer({}, true);
  EXPECT_EQ(rows(), Lines{});
}

TEST_F(StandingFindings, OnlyAUsersJobShowsALowLimitGone) {
  meet_peer({finding("memlock-low", Severity::error)});
  check_all();
  meet_peer({}, true);
  EXPECT_EQ(rows().size(), 1U);
  meet_peer({});
  EXPECT_EQ(rows(), Lines{});
}

TEST_F(StandingFindings, WhatIsAUsersOwnDoingCostsNoWrite) {
  for (const char* code :
       {"device-mode", "device-cgroup", "too-few-rails", "no-common-fabric", "node-silent", "check-incomplete"})
    meet_peer({finding(code, Severity::error)});
  EXPECT_EQ(writes(), 0);
}

TEST_F(StandingFindings, ASitesWordTakesOneOffTheList) {
  meet_peer({finding("name-wrong", Severity::warning)});
  ASSERT_EQ(rows().size(), 1U);
  config.policy.findings["name-wrong"] = Gravity::off;
  check_all();
  EXPECT_EQ(rows(), Lines{});
}

TEST_F(StandingFindings, OneOutlivesTheHistoryButNotACloudsInstance) {
  meet_peer({finding("pair-unreachable", Severity::error)});
  const std::string marked = slurm.pool[1].comment;
  memories[1] = {};
  check_all();
  EXPECT_EQ(slurm.pool[1].comment, marked);
  slurm.pool[1].is_cloud = true;
  slurm.pool[1].comment.insert(marked.size() - 1,
                               " fault/9999999/link-down/mlx5_0:1 faulty/9999999/port-unreachable/mlx5_0:1/budget");
  memories[1] = {};
  check_all();
  EXPECT_EQ(slurm.pool[1].comment, "");
}

TEST_F(StandingFindings, ANodeWithInvalidSettingsSaysSoOnce) {
  for (int time = 0; time < 3; ++time) record_obstacle(duty_of(1), invalid_settings("line 2: unknown key 'mood'"));
  EXPECT_EQ(rows(), Lines{"unchecked n1 settings-invalid: line 2: unknown key 'mood'"});
  EXPECT_FALSE(status().is_healthy());
  EXPECT_EQ(writes(), 1);
  check_all();
  EXPECT_EQ(rows(), Lines{});
}

TEST_F(StandingFindings, ANodeHasOneRow) {
  take_down(1, 1, 0);
  machines[1].port(label(1)).rate_gbps = 200;
  check_all();
  EXPECT_EQ(rows(), Lines{"degraded n1 link-down,link-slow: no traffic has passed on it since; warning link-slow: "
                          "observed 200 Gb/s, expected 400 Gb/s"});
  EXPECT_EQ(narrowed(status(), {"n1"}).items.size(), 2U);
  EXPECT_TRUE(narrowed(status(), {"n2"}).items.empty());
}

}  // namespace
}  // namespace fabric_check::simulator
