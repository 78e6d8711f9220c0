// Which nodes a sweep takes, and how it keeps out of the way of jobs and of the backfill scheduler.
#include <gtest/gtest.h>

#include "core/policy/records/comment.hpp"
#include "core/policy/testing/sweeping.hpp"
#include "tests/simulator/run.hpp"

namespace fabric_check::simulator {
namespace {

class Sweeps : public testing::Test {
 protected:
  void set_up(int nodes) {
    hosts = expand_hosts("n[1-" + std::to_string(nodes) + "]").value();
    slurm = running_job(hosts, 0);
  }

  PoolNode& node(int number) { return slurm.pool.at(number - 1); }

  SweepResults sweep(Duration limit, bool reserves = false) {
    const auto check = [&](const Hosts& lot) -> std::optional<Verdict> {
      checks.emplace_back(clock.now(), lot);
      clock.sleep_for(check_takes);
      if (meets_a_job(lot)) return std::nullopt;
      return Verdict{.outcome = Outcome::ok, .decider = 0};
    };
    const auto look = [&] { return ClusterView{slurm.pool, {{"all", hosts}}, {}}; };
    return sweep_nodes({.nodes = hosts, .end = clock.now() + limit, .reserves = reserves, .look = look, .check = check},
                       clock);
  }

  Hosts hosts;
  SchedulerState slurm;
  Scheduler clock{slurm, {}};
  Duration check_takes = 10s;
  std::function<bool(const Hosts&)> meets_a_job = [](const Hosts& /*lot*/) { return false; };
  std::vector<std::pair<Time, Hosts>> checks;
};

TEST_F(Sweeps, ItTakesTheNodesThatWereSweptLongestAgoUntilItsTimeIsUp) {
  set_up(200);
  for (int number = 1; number <= 139; ++number)
    node(number).comment = Comment{.marks = {{"swept", 5000 - number}}}.text();
  const SweepResults results = sweep(30s);
  EXPECT_EQ(fold_hosts(results.tested.hosts), "n[79-200]");
  EXPECT_EQ(checks.at(0).second.front(), "n140");
  EXPECT_EQ(fold_hosts(results.left), "n[1-78]");
  EXPECT_EQ(results.tested.verdict.outcome, Outcome::ok);
}

TEST_F(Sweeps, ItLeavesNodesAloneThatAreNotIdleAndInService) {
  set_up(8);
  node(1).busy = node(2).reserved = node(3).absent = node(4).drained = true;
  EXPECT_EQ(fold_hosts(sweep(1h).left), "n[1-4]");
  ASSERT_EQ(checks.size(), 1U);
  EXPECT_EQ(fold_hosts(checks[0].second), "n[5-8]");
}

TEST_F(Sweeps, ItGivesWayToAJobAndGoesOnWithoutItsNode) {
  set_up(12);
  meets_a_job = [&](const Hosts& /*lot*/) { return !std::exchange(node(5).busy, true); };
  const SweepResults results = sweep(1h);
  EXPECT_EQ(fold_hosts(results.tested.hosts), "n[1-4,6-12]");
  EXPECT_TRUE(results.tested.verdict.findings.empty());
  EXPECT_EQ(results.tested.verdict.outcome, Outcome::ok);
}

TEST_F(Sweeps, ItEndsWhereItMustAlwaysGiveWay) {
  set_up(4);
  meets_a_job = [](const Hosts& /*lot*/) { return true; };
  EXPECT_EQ(sweep(24h).left, hosts);
  EXPECT_LE(checks.size(), 5U);
}

// A check of one lot is simulated whole. Its meters answer at once, so each round is charged twice the twins' time.
TEST_F(Sweeps, TwoThousandNodesTakeUnderAnHourAndLeaveBackfillItsCycles) {
  Cluster lot = make_cluster(64, 8);
  lot.job.options = {.full = true, .is_brief = true};
  const simulator::Run run = run_check(lot);
  ASSERT_EQ(run.enacted.at(0).outcome, Outcome::ok);
  check_takes = run.last_answer() + 3s * std::ssize(run.rounds) + 5s;

  for (const bool reserves : {false, true}) {
    set_up(2000);
    checks.clear();
    const Time began = clock.now();
    EXPECT_EQ(sweep(1h, reserves).tested.hosts.size(), 2000U);
    EXPECT_EQ(checks.size(), 33U);
    for (std::size_t next = 1; reserves && next < checks.size(); ++next)
      EXPECT_GE(checks[next].first - checks[next - 1].first, 60s + check_takes);
    std::cout << "2,000 nodes " << (reserves ? "with" : "without") << " reservations: " << (clock.now() - began) / 1s
              << " s\n";
  }
}

}  // namespace
}  // namespace fabric_check::simulator
