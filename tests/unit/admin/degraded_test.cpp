// Lost rails, and what a site may make of them and of other findings.
#include <gmock/gmock-matchers.h>
#include <gtest/gtest.h>

#include "core/decide/site_policy.hpp"
#include "core/policy/partition_settings.hpp"
#include "core/policy/records/node_marks.hpp"
#include "core/report/metrics.hpp"
#include "core/store/config_file.hpp"
#include "tests/simulator/site.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

using testing::HasSubstr;

// Four nodes with two rails, which have run a job.
Site two_rail_site(bool rails_are_apart = true) {
  Site site{4, [&](MadeMachine& machine) {
              machine.add_infiniband({.wiring = 1});
              machine.add_infiniband({.wiring = rails_are_apart ? 2 : 1});
            }};
  EXPECT_EQ(digest(site.job()), "ok");
  return site;
}

std::string degraded_in(const Site& site) {
  std::string found;
  for (std::size_t node = 0; node < site.machines.size(); ++node) {
    for (const Mark& mark : marks_of_kind(marks_of(site.machines[node].history), marks::degraded))
      found += std::to_string(node) + " " + mark.port + " " + mark.code + ";";
  }
  return found;
}

Policy policy_of(const std::string& text) { return parse_config(text, "site.toml", "n1").value().policy; }

TEST(Degraded, ARailIsRememberedUntilTrafficPassesOnIt) {
  Site site = two_rail_site();
  site.machines[2].cable("mlx5_0:1").dead = true;
  const Verdict verdict = site.job();
  EXPECT_EQ(verdict.outcome, Outcome::corrected);
  EXPECT_EQ(degraded_in(site), "2 mlx5_0:1 port-unreachable;");
  const History& history = site.machines[2].history;
  EXPECT_THAT(metrics_text(verdict, 2, history, 0, 0),
              HasSubstr("fabric_check_port_degraded_since_seconds{device=\"mlx5_0\",port=\"1\",code=\"port-"
                        "unreachable\"} 1000000\n"));

  const Marks first = marks_of(history);
  site.now += 600;
  site.job();
  EXPECT_EQ(marks_of(history), first);
  site.machines[2].cable("mlx5_0:1").dead = false;
  EXPECT_THAT(digest(site.health_check(2)), HasSubstr("warning:rail-degraded"));
  EXPECT_EQ(digest(site.job({}, Fabric::tcp)), "ok");
  EXPECT_EQ(degraded_in(site), "2 mlx5_0:1 port-unreachable;");
  EXPECT_EQ(digest(site.job()), "ok");
  EXPECT_EQ(degraded_in(site), "");
}

TEST(Degraded, ALinkThatCostsNoEchoIsStillLookedAtTwiceButOnlyByTheFirstJob) {
  Site site = two_rail_site(false);
  site.machines[1].take_down("mlx5_1:1");
  EXPECT_EQ(site.run_job().rounds, (std::vector{Purpose::probe, Purpose::retest, Purpose::settle}));
  EXPECT_EQ(degraded_in(site), "1 mlx5_1:1 link-down;");
  EXPECT_EQ(site.run_job().rounds, (std::vector{Purpose::probe, Purpose::settle}));
}

TEST(Degraded, NotOnOneSightingNorWhereEitherEndCouldBeAtFault) {
  Cluster cluster = healthy(4, 2);
  cluster.remember_ports();
  cluster.nodes[1].episodes.push_back({0, Ailment::down, {0s, 500ms}});
  EXPECT_TRUE(proved(verdict_on(cluster), Loss::rail).empty());
  cluster.nodes[1].episodes.back().span = {};
  EXPECT_EQ(proved(verdict_on(cluster), Loss::rail), RankSet::of(1));

  Site site = two_rail_site();
  site.machines[0].cable("mlx5_0:1").dead = true;
  EXPECT_EQ(site.job({0, 1}).outcome, Outcome::corrected);
  for (MadeMachine& machine : site.machines) machine.cable("mlx5_0:1").dead = true;
  EXPECT_EQ(site.job().outcome, Outcome::corrected);
  EXPECT_EQ(degraded_in(site), "");
}

TEST(Degraded, ALostCardIsOneUntilTheSiteIgnoresIt) {
  Site site = two_rail_site();
  site.machines[3].remove("mlx5_1:1");
  site.job();
  EXPECT_EQ(degraded_in(site), "3 mlx5_1:1 card-missing;");
  site.machines[3].config.ignore = {"mlx5_1"};
  site.job();
  EXPECT_EQ(degraded_in(site), "");
}

TEST(Degraded, TheSiteMayDrainForItOrAlsoRefuse) {
  for (const auto& [word, outcome, drained] : {std::tuple{"warn", Outcome::corrected, Hosts{}},
                                               {"drain", Outcome::corrected, {"n2"}},
                                               {"refuse", Outcome::failed, {"n2"}}}) {
    Site site = two_rail_site();
    site.policy = policy_of(std::string{"on_degraded = '"} + word + "'");
    EXPECT_EQ(digest(site.job()), "ok");
    site.machines[2].cable("mlx5_1:1").dead = true;
    const simulator::Run run = site.run_job();
    EXPECT_EQ(run.enacted.at(0).outcome, outcome) << word;
    EXPECT_EQ(run.scheduler.drained(), drained) << word;
    EXPECT_EQ(run.scheduler.job.running, outcome != Outcome::failed) << word;
    EXPECT_EQ(run.scheduler.notices.size(), drained.size());
    EXPECT_NE(site.job({}, Fabric::tcp).outcome, Outcome::failed) << word;
  }
}

TEST(Degraded, AnOldMarkIsNoFirstLookForADrain) {
  Cluster cluster = healthy(4, 2);
  cluster.remember_ports();
  cluster.job.policy.on_degraded = OnDegraded::drain;
  for (Node& node : cluster.nodes)
    node.cables[1] = {.rail = 0, .lid = node.cables[0].lid + 100, .subnet = node.cables[0].subnet};
  cluster.nodes[1].profile.ports[0].degraded = "link-down";
  cluster.nodes[1].episodes.push_back({0, Ailment::down, {0s, 500ms}});
  EXPECT_EQ(run_check(cluster).scheduler.drained(), Hosts{});
  cluster.nodes[1].episodes.back().span = {};
  EXPECT_EQ(run_check(cluster).scheduler.drained(), Hosts{"n1"});
}

TEST(Degraded, ALostCardIsNotClearedByTheOneThatGetsItsName) {
  Site site = two_rail_site();
  MadeMachine& machine = site.machines[3];
  machine.remove("mlx5_0:1");
  site.job();
  machine.port("mlx5_1:1").device = "mlx5_0";
  site.job();
  site.job();
  EXPECT_EQ(degraded_in(site), "3 mlx5_0:1 card-missing;");
}

TEST(Degraded, ACardThatIsReplacedUnderANewNameIsClearedByAPass) {
  for (const bool same_slot : {true, false}) {
    Site site = two_rail_site();
    MadeMachine& machine = site.machines[3];
    machine.port("mlx5_0:1").guid = "old";
    machine.cable("mlx5_0:1").dead = true;
    site.job();
    EXPECT_EQ(degraded_in(site), "3 mlx5_0:1 port-unreachable;");
    machine.cable("mlx5_0:1").dead = false;
    Port& port = machine.port("mlx5_0:1");
    port.guid = "new";
    port.device = "ibp7s0";
    if (!same_slot) port.pci_address = "0000:77:00.0";
    site.now += 600;
    EXPECT_EQ(digest(site.job()), "ok") << same_slot;
    EXPECT_EQ(degraded_in(site), "") << same_slot;
    const Predecessor old = machine.history.ports.at(0).predecessor.value();
    EXPECT_EQ(old.label + " " + old.guid, "mlx5_0:1 old");
  }
}

TEST(Degraded, SuchDrainsKeepWithinTheBudget) {
  Cluster cluster = healthy(8, 2);
  cluster.remember_ports();
  cluster.job.policy.on_degraded = OnDegraded::drain;
  cluster.max_drained = {1, false};
  cluster.nodes[1].cables[0].dead = cluster.nodes[5].cables[0].dead = true;
  const simulator::Run run = run_check(cluster);
  EXPECT_EQ(proved(run.enacted.at(0), Loss::rail).text(), "1,5");
  EXPECT_EQ(run.scheduler.drained(), Hosts{"n1"});
}

TEST(Findings, CanBeMadeMoreOrLessSevereOrTurnedOff) {
  Cluster narrow = healthy(4, 1);
  narrow.nodes[2].profile.ports[0].width = 1;
  narrow.nodes[2].profile.ports[0].rate_gbps = 50;
  const auto under = [](Cluster cluster, const std::string& line) {
    cluster.job.policy = policy_of("[findings]\n" + line);
    const simulator::Run run = run_check(cluster);
    return std::string{name_of(run.enacted.at(0).outcome)} + " " + std::to_string(run.enacted[0].findings.size()) +
           " " + fold_hosts(run.scheduler.drained());
  };
  EXPECT_EQ(under(narrow, ""), "warning 1 ");
  EXPECT_EQ(under(narrow, "link-narrow = 'off'"), "ok 0 ");
  EXPECT_EQ(under(narrow, "link-narrow = 'note'"), "ok 1 ");
  EXPECT_EQ(under(narrow, "link-narrow = 'error'"), "failed 1 ");
  EXPECT_EQ(under(narrow, "link-narrow = 'drain'"), "failed 1 ");
  narrow.nodes[2].profile.ports[0].earlier_rate_gbps = 200;
  EXPECT_EQ(under(narrow, "link-narrow = 'drain'"), "failed 1 n2");

  Cluster dead = healthy(4, 1);
  dead.nodes[1].cables[0].dead = true;
  EXPECT_EQ(under(dead, ""), "failed 1 n1");
  EXPECT_EQ(under(dead, "port-unreachable = 'error'"), "failed 1 ");
  EXPECT_THAT(under(dead, "port-unreachable = 'warning'"), testing::MatchesRegex("(warning|corrected) 1 "));

  Cluster walled = healthy(4, 0);
  walled.nodes[3].filtered_networks = {"10.0.0.0/16"};
  EXPECT_THAT(under(walled, ""), testing::MatchesRegex("failed [0-9] "));
  EXPECT_THAT(under(walled, "tcp-unreachable = 'drain'"), testing::MatchesRegex("failed [0-9] n3"));
}

TEST(Findings, APortThatTheJobDoesNotUseIsNotMadeGraver) {
  Verdict verdict{.findings = {{{"link-down", Severity::note}, RankSet::of(0)},
                               {{"firmware-differs", Severity::note}, RankSet::of(0)}}};
  apply_policy(policy_of("findings = { link-down = 'drain', firmware-differs = 'warning' }"), verdict);
  EXPECT_EQ(verdict.findings.at(0).value.severity, Severity::note);
  EXPECT_EQ(verdict.findings.at(1).value.severity, Severity::warning);
}

TEST(Findings, NoSettingDrainsForWhatAUserDid) {
  std::set<std::string> accepted;
  for (const Check* check : all_checks()) {
    if (parse_config("[findings]\n" + std::string{check->code} + " = 'drain'", "site.toml", "n1"))
      accepted.emplace(check->code);
  }
  EXPECT_EQ(accepted, (std::set<std::string>{"card-missing", "device-file-missing", "device-mode", "expect-ports",
                                             "expect-rate", "fabric-missing", "large-packets-lost", "link-down",
                                             "link-errors", "link-flapping", "link-narrow", "pcie-degraded",
                                             "port-init", "port-unreachable", "tcp-unreachable"}));
  // A device that is closed to this user alone.
  Cluster cluster = healthy(4, 1);
  cluster.remember_ports();
  cluster.job.policy = policy_of("on_degraded = 'refuse'\nfindings = { device-mode = 'drain' }");
  cluster.nodes[1].profile.ports[0].access = AccessError{.fault = AccessFault::mode};
  EXPECT_EQ(run_check(cluster).scheduler.drained(), Hosts{});
  cluster.nodes[1].profile.ports[0].access->everybody = true;
  EXPECT_EQ(run_check(cluster).scheduler.drained(), Hosts{"n1"});
}

TEST(Findings, ABadSettingIsNamedWithItsLine) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"[findings]\nlink-dwon = 'off'", "2: 'link-dwon' is not the code of a finding"},
           {"[findings]\nlink-down = 'fatal'", "2: 'link-down' must be one of off|note|warning|error|drain"},
           {"[findings]\nmemlock-low = 'drain'", "2: 'memlock-low' must be \"error\" at most: a user could cause it"},
           {"[findings]\nnode-silent = 'error'", "2: 'node-silent' must be \"off\", \"note\" or \"warning\""},
           {"[[partitions]]\nmode = 'off'", "1: [[partitions]] needs the 'name'"},
           {"[[partitions]]\nname = 'a'\ntimeout = '9s'", "3: unknown key 'timeout'"},
           {"[partitions]\nname = 'a'", "must be written as [[partitions]]"},
           {"notify = 'mail root'", "1: 'notify' must be the absolute path"}}) {
    const Result<Config> config = parse_config(text, "site.toml", "n1");
    EXPECT_THAT(config ? "accepted" : config.error(), HasSubstr(cause));
  }
}

TEST(Partitions, BuildOnTheRestOfTheFileAndANodeInSeveralIsDrainedOnlyIfAllWould) {
  const Config config = parse_config(R"(
    on_degraded = "drain"
    findings = { link-errors = "drain", link-slow = "off" }
    [[partitions]]
    name = "new"
    mode = "observe"
    findings = { link-errors = "warning" }
    [[partitions]]
    name = "gpu"
    on_degraded = "refuse"
    findings = { pcie-degraded = "drain" })",
                                     "site.toml", "n1")
                            .value();
  using Gravities = std::map<std::string, Gravity>;
  EXPECT_EQ(config.in_partition("other").mode, Mode::enforce);
  EXPECT_EQ(config.in_partition("new").mode, Mode::observe);
  EXPECT_EQ(config.in_partition("new").policy.on_degraded, OnDegraded::drain);
  const Config mild = mildest_settings(config, {"gpu", "new"});
  EXPECT_EQ(mild.mode, Mode::observe);
  EXPECT_EQ(mild.policy.on_degraded, OnDegraded::drain);
  EXPECT_EQ(mild.policy.findings, (Gravities{{"link-errors", Gravity::warning}, {"link-slow", Gravity::off}}));
  const Config strict = strictest_settings(config, {"gpu", "new"});
  EXPECT_EQ(strict.mode, Mode::enforce);
  EXPECT_EQ(strict.policy.on_degraded, OnDegraded::refuse);
  EXPECT_EQ(
      strict.policy.findings,
      (Gravities{{"link-errors", Gravity::drain}, {"link-slow", Gravity::off}, {"pcie-degraded", Gravity::drain}}));
}

}  // namespace
}  // namespace fabric_check::simulator
