#include "core/policy/history_rules.hpp"

#include "tests/unit/hooks/support.hpp"

namespace fabric_check {
namespace {

constexpr std::int64_t one_day = 86400;

struct Memory {
  void pass(bool with_peers = true, Outcome outcome = Outcome::ok) {
    Settlement own;
    for (const PortFacts& port : profile.ports) {
      if (port.active() && port.device != "management") own.usable.push_back(port.label());
    }
    remember_verdict(history, {.outcome = outcome, .decider = 0, .nodes = {{own, ranks("0")}}}, 0, {profile},
                     with_peers, now);
  }

  void fail(const std::string& code, DrainWhen when, bool drained, bool with_peers = true, int at = 0) {
    const Verdict verdict{.outcome = Outcome::failed,
                          .faults = {{{port_finding(code), when}, RankSet::of(at)}},
                          .drained = drained ? RankSet::of(at) : RankSet{}};
    remember_verdict(history, verdict, 0, {profile}, with_peers, now);
  }

  [[nodiscard]] std::optional<std::string> ripe_after(std::int64_t seconds) const {
    const auto suspicion = ripe_suspicion(history, {}, now + seconds);
    return suspicion ? std::optional{suspicion->code} : std::nullopt;
  }

  Profile profile{.ports = {{.device = "mlx5_0", .rate_gbps = 200}}};
  History history{.maybe_drained = false, .passes_in_a_row = 3};
  std::int64_t now = 100 * one_day;
};

TEST(HistoryRules, OnlyAVerifiedPortCountsAsPassed) {
  Memory node;
  node.profile.ports.push_back({.device = "spare", .state = PortState::down});
  node.profile.ports.push_back(
      {.device = "management", .fabric = Fabric::roce, .use = PortUse::default_route, .network = "management"});
  node.pass(true, Outcome::unknown);
  node.pass(true, Outcome::failed);
  EXPECT_TRUE(node.history.passed.empty());
  node.pass();
  EXPECT_THAT(node.history.passed, testing::ElementsAre(testing::Key("mlx5_0:1")));
}

TEST(HistoryRules, ALoneManagementNicCountsOnceItHasReachedPeers) {
  Memory node;
  node.profile.ports[0].use = PortUse::default_route;
  node.pass(false);
  EXPECT_TRUE(node.history.passed.empty());
  node.pass();
  EXPECT_EQ(node.history.passed.size(), 1);
}

TEST(HistoryRules, ANodeThatMissedTheVerdictMayHaveBeenDrained) {
  Memory node;
  node.pass();
  EXPECT_FALSE(node.history.maybe_drained);
  remember_verdict(node.history, {}, 0, {node.profile}, true, node.now);
  EXPECT_TRUE(node.history.maybe_drained);
}

TEST(HistoryRules, ASlowerRateBecomesNormalAfterAWeek) {
  Memory node;
  node.pass();
  node.profile.ports[0].rate_gbps = 100;
  node.now += 7 * one_day;
  node.pass();
  EXPECT_EQ(node.history.passed.at("mlx5_0:1").rate_gbps, 200);
  node.now += 1;
  node.pass();
  EXPECT_EQ(node.history.passed.at("mlx5_0:1").rate_gbps, 100);
}

TEST(HistoryRules, ARenamedOrRetiredPortIsForgotten) {
  Memory node;
  node.pass();
  node.profile.ports = {{.device = "ibp1"}, {.device = "ibp2"}};
  node.pass();
  EXPECT_THAT(node.history.passed, testing::ElementsAre(testing::Key("ibp1:1"), testing::Key("ibp2:1")));
  node.profile.ports[1].state = PortState::down;
  node.now += 30 * one_day;
  node.pass();
  EXPECT_EQ(node.history.passed.size(), 2U);
  node.now += 1;
  node.pass();
  EXPECT_THAT(node.history.passed, testing::ElementsAre(testing::Key("ibp1:1")));
}

TEST(HistoryRules, AFaultRestartsThePassesOfItsOwnNodeOnly) {
  Memory node;
  node.fail("link-down", DrainWhen::now, true, true, 1);
  EXPECT_EQ(node.history, Memory{}.history);
  node.fail("link-down", DrainWhen::now, false);
  EXPECT_EQ(node.history, (History{.maybe_drained = true}));
  node.fail("link-down", DrainWhen::now, true);
  EXPECT_EQ(node.history, (History{.maybe_drained = true, .drains = 1}));
}

TEST(HistoryRules, BlameAddsUpAndIsForgivenAfterAWeek) {
  Memory node;
  for (const auto& [days, times] : {std::pair{0, 1}, {1, 2}, {7, 3}, {8, 1}}) {
    node.now += days * one_day;
    node.fail("port-unreachable", DrainWhen::unless_shared, true);
    EXPECT_EQ(node.history.times_blamed, times);
  }
}

TEST(HistoryRules, ASuspicionRipensInAMinuteAndLastsADay) {
  Memory node;
  node.fail("port-init", DrainWhen::on_second_check, false);
  node.now += 30;
  node.fail("port-init", DrainWhen::on_second_check, false);
  EXPECT_EQ(node.ripe_after(29), std::nullopt);
  EXPECT_EQ(node.ripe_after(30), "port-init");
  EXPECT_EQ(node.ripe_after(one_day), std::nullopt);
  node.pass(false);
  EXPECT_EQ(node.ripe_after(30), std::nullopt);
}

TEST(HistoryRules, TheSameFaultOfAnotherPortStartsANewSuspicion) {
  Memory node;
  node.history.suspicion = Suspicion{"port-init", node.now - 100, "mlx5_1:1"};
  node.fail("port-init", DrainWhen::on_second_check, false);
  EXPECT_EQ(node.history.suspicion, (Suspicion{"port-init", node.now, "mlx5_0:1"}));
}

TEST(HistoryRules, ANodeAloneNeitherRaisesNorClearsItsPeersBlame) {
  Memory node;
  node.fail("port-init", DrainWhen::on_second_check, false, false);
  EXPECT_EQ(node.ripe_after(60), std::nullopt);
  node.fail("port-unreachable", DrainWhen::unless_shared, false);
  node.pass(false);
  EXPECT_EQ(node.ripe_after(60), "port-unreachable");
  node.pass();
  EXPECT_EQ(node.ripe_after(60), std::nullopt);
}

TEST(HistoryRules, CounterEventsArePutDownToTheJobAndOnlyTheNewestAreKept) {
  History history;
  const auto sample = [](std::uint64_t drops) {
    return CounterSample{static_cast<std::int64_t>(drops), "boot", {{"mlx5_0:1", {{"link_downed", drops}}}}};
  };
  EXPECT_TRUE(remember_counters(history, sample(5), "").empty());
  EXPECT_EQ(remember_counters(history, sample(7), "42"),
            (std::vector<CounterEvent>{{5, 7, "mlx5_0:1", "link_downed", 2, "42"}}));
  for (std::uint64_t drops = 8; drops <= 1000; ++drops) remember_counters(history, sample(drops), "");
  EXPECT_EQ(history.events.size(), max_history_events);
  EXPECT_EQ(history.events.back().time, 1000);
}

}  // namespace
}  // namespace fabric_check
