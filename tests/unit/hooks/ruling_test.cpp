// The one function that decides against a node, the budget that it is given, and the reason for a drain.
#include "core/decide/ruling.hpp"

#include "core/policy/drains/census.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check {
namespace {

// All that a drain takes.
struct Case {
  Sighting seen{.finding = port_finding(), .twice = true};
  Surroundings around{.node = NodeState{}, .count = DrainCount{.allowed = 2, .with_same_fault = 1}, .holds_lock = true};
  Policy policy;

  [[nodiscard]] std::string ruled() const {
    const Ruling ruling = rule(seen, around, policy);
    return std::string{name_of(ruling.action)} + (ruling.excuse ? " " + std::string{name_of(*ruling.excuse)} : "");
  }
};

TEST(Ruling, EachConditionAloneKeepsANodeFromItsDrain) {
  EXPECT_EQ(Case{}.ruled(), "drain");
  const std::vector<std::pair<const char*, void (*)(Case&)>> changes{
      {"none seen-once", [](Case& one) { one.seen.twice = false; }},
      {"none booting", [](Case& one) { one.seen.excuse = Excuse::booting; }},
      {"none outage", [](Case& one) { one.seen.excuse = Excuse::outage; }},
      {"mark never-worked", [](Case& one) { one.seen.excuse = Excuse::never_worked; }},
      {"none site-policy", [](Case& one) { one.policy.findings["link-down"] = Gravity::warning; }},
      {"mark site-policy", [](Case& one) { one.policy.findings["link-down"] = Gravity::error; }},
      {"mark site-policy", [](Case& one) { one.seen.loss = Loss::rail; }},
      {"none site-policy", [](Case& one) { one.seen.loss = Loss::quality; }},
      {"mark no-answer", [](Case& one) { one.around.node.reset(); }},
      {"none maintenance", [](Case& one) { one.around.node->under_maintenance = true; }},
      {"mark out-of-service", [](Case& one) { one.around.node->in_service = false; }},
      {"mark test", [](Case& one) { one.around.is_test = true; }},
      {"mark beside-job", [](Case& one) { one.around.is_beside_job = true; }},
      {"mark observing", [](Case& one) { one.around.observing = true; }},
      {"mark no-answer", [](Case& one) { one.around.count.reset(); }},
      {"mark budget", [](Case& one) { one.around.count->used = 2; }},
      {"mark incident", [](Case& one) { one.around.count->with_same_fault = 3; }},
      {"mark no-answer", [](Case& one) { one.around.holds_lock = false; }},
  };
  for (const auto& [expected, change] : changes) {
    Case changed;
    change(changed);
    EXPECT_EQ(changed.ruled(), expected);
  }
}

TEST(Ruling, TwoNodesThatFailAlikeAreNoIncident) {
  Case pair;
  pair.around.count = {.allowed = 1, .with_same_fault = 2};
  EXPECT_EQ(pair.ruled(), "drain");
}

TEST(Ruling, ASharedNodeAPortInInitAndADoubtfulSwitchTakeASecondCheck) {
  Case silent;
  silent.seen.finding = port_finding("port-unreachable");
  EXPECT_EQ(silent.ruled(), "drain");
  Case shared = silent;
  shared.seen.shared = true;
  Case doubtful = silent;
  doubtful.around.switches = Switches::in_doubt;
  Case init;
  init.seen.finding = port_finding("port-init");
  for (auto [one, first] :
       {std::pair{shared, "mark second-check"}, {doubtful, "mark maybe-its-switch"}, {init, "mark second-check"}}) {
    EXPECT_EQ(one.ruled(), first);
    one.seen.second_check = true;
    EXPECT_EQ(one.ruled(), "drain");
  }
  silent.around.switches = Switches::at_fault;
  silent.seen.second_check = true;
  EXPECT_EQ(silent.ruled(), "none its-switch");
}

TEST(Budget, APercentageRoundsDownButAllowsOneNode) {
  for (const auto& [size, allowed] : {std::pair{4, 1}, {19, 1}, {20, 2}, {39, 3}})
    EXPECT_EQ(allowed_drains({}, size), allowed);
  EXPECT_EQ(allowed_drains({0, false}, 100), 0);
}

TEST(Budget, OnlyOurOwnDrainsCountAndThoseThatACloudHasWipedCountForSixHours) {
  const std::string ours = drain_reason(port_finding());
  const std::vector<PoolNode> pool{{"n0", true, false, "bad fan"},
                                   {"n1", true, false, ours},
                                   {"n2", false, true, ours},
                                   {.name = "n3", .comment = "{fabric-check/1 drained/1000/link-down/a:1}"},
                                   {"n4"}};
  EXPECT_EQ(take_census(pool, 1000 + 6 * 3600 - 1).counted, (Hosts{"n1", "n2", "n3"}));
  EXPECT_EQ(take_census(pool, 1000 + 6 * 3600).counted, (Hosts{"n1", "n2"}));
}

TEST(DrainReason, NamesThePortWhatWasSeenAndWhatMayLookTheSame) {
  EXPECT_EQ(drain_reason(port_finding()), "fabric-check: link-down mlx5_0:1: observed Down, expected Active");
  EXPECT_THAT(drain_reason(port_finding(), "switch leaf1"), testing::EndsWith("Active; the node or switch leaf1"));
}

TEST(DrainReason, IsOneShortLineWithAllItsPartsWhateverADeviceSays) {
  Finding finding = port_finding();
  finding.port = "a\nb\x1b[2J%s{}" + std::string(500, 'p');
  finding.observed = std::string(500, 'o');
  const std::string reason = drain_reason(finding);
  EXPECT_THAT(reason, StartsWith("fabric-check: link-down a?b?[2J%s{}ppp"));
  EXPECT_THAT(reason, testing::EndsWith("ooo..., expected Active"));
  EXPECT_LT(reason.size(), 256U);
}

TEST(DrainReason, GivesBackItsCode) {
  for (const Check* check : all_checks()) {
    Finding finding = check->finding(port_finding());
    EXPECT_EQ(PoolNode{.reason = drain_reason(finding)}.our_check(), check);
    finding.port.clear();
    EXPECT_EQ(PoolNode{.reason = drain_reason(finding)}.our_check(), check);
  }
}

TEST(DrainReason, OneThatOnlyBeginsLikeOursIsAnothers) {
  for (const char* reason : {"", "bad fan", "fabric-check: ask me first", "NHC: fabric-check: link-down", "link-down"})
    EXPECT_FALSE((PoolNode{"n1", true, false, reason}.drained_by_us())) << reason;
}

}  // namespace
}  // namespace fabric_check
