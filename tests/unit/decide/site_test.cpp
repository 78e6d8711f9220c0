// What real sites do to a check: firewalls, booting nodes, adapters as resources, and nodes that stay silent.
#include <fmt/core.h>

#include "core/node/own_profile.hpp"
#include "core/policy/ledger/ledger.hpp"
#include "core/policy/ledger/records.hpp"
#include "tests/simulator/made_machine.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

Cluster behind_firewall(int rails) {
  Cluster cluster = healthy(4, rails);
  cluster.job.firewall_refuses = false;
  cluster.timing.second_look_pause = 1s;
  for (int rank = 0; rank < 4; ++rank) {
    cluster.nodes[rank].filtered_networks = {"10.0.0.0/16"};
    cluster.nodes[rank].addresses.push_back("10.9.0." + std::to_string(rank + 1) + "/24");
  }
  return cluster;
}

void close_every_network(Cluster& cluster) {
  for (Node& node : cluster.nodes) node.filtered_networks.emplace_back("10.9.0.0/24");
}

History after(const History& history, const Verdict& verdict, std::int64_t now, const Hosts& hosts = {"n0", "n1"}) {
  Verdict firewall_alone{.outcome = verdict.outcome, .choice = verdict.choice, .firewalled = verdict.firewalled};
  return enter_check(history, {hosts, firewall_alone}, now).history;
}

// As the prolog leaves the nodes for the next job.
void remember(Cluster& cluster) {
  const History history = after({}, verdict_on(cluster), 1000);
  for (Node& node : cluster.nodes) node.profile.known_firewall = known_firewall(history, 1000);
}

TEST(HostFirewall, WarnsFromThePrologAndRefusesWithTheOption) {
  Cluster cluster = behind_firewall(0);
  close_every_network(cluster);
  EXPECT_EQ(checked(cluster), "warning warning:tcp-unreachable[0-3]");
  remember(cluster);
  cluster.job.firewall_refuses = true;
  EXPECT_EQ(checked(cluster), "failed error:tcp-unreachable[0-3]");
}

TEST(HostFirewall, AFamiliarOneCostsUnderThreeSimulatedSeconds) {
  for (const int rails : {0, 2}) {
    for (const bool all_closed : {true, false}) {
      Cluster cluster = behind_firewall(rails);
      if (all_closed) close_every_network(cluster);
      const auto first = run_check(cluster);
      remember(cluster);
      const auto second = run_check(cluster);
      EXPECT_EQ(digest(second.enacted.at(0)), digest(first.enacted.at(0)));
      EXPECT_EQ(second.enacted[0].choice->network, rails == 0 && !all_closed ? "10.9.0.0/24" : "");
      EXPECT_GT(first.last_answer(), 3s);
      EXPECT_LT(second.last_answer(), 2s);
    }
  }
}

TEST(HostFirewall, AFamiliarOneHidesNoFault) {
  Cluster rdma = behind_firewall(1);
  remember(rdma);
  rdma.nodes[2].cable_on(0).dead = true;
  EXPECT_EQ(checked(rdma), "failed error:port-unreachable[2] warning:tcp-unreachable[0-3] drain:unless-shared[2]");

  Cluster tcp = behind_firewall(0);
  close_every_network(tcp);
  remember(tcp);
  for (const int rank : {0, 1, 3}) tcp.nodes[rank].filtered_networks.clear();
  EXPECT_EQ(checked(tcp), "failed error:tcp-unreachable[2]");
}

TEST(HostFirewall, IsForgottenAfterAWeekOrOnceAConnectionPasses) {
  constexpr std::int64_t day = 86400;
  const Verdict firewalled{.outcome = Outcome::warning, .firewalled = true};
  History history = after(after({}, firewalled, day), firewalled, 7 * day);
  history = after(history, {.outcome = Outcome::ok}, 7 * day, {"n0"});
  EXPECT_TRUE(known_firewall(history, 7 * day));
  EXPECT_FALSE(known_firewall(history, 9 * day));
  history = after(history, {.outcome = Outcome::ok}, 7 * day);
  EXPECT_FALSE(known_firewall(history, 7 * day));
}

TEST(Booting, NoWayOfLackingAPortDrainsWithinTheGraceUnlessThePortHasBeenActive) {
  const std::map<std::string, void (*)(Node&)> ways{
      {"link-down", [](Node& node) { node.port_on(0).state = node.port_on(1).state = PortState::down; }},
      {"port-init", [](Node& node) { node.port_on(0).state = node.port_on(1).state = PortState::init; }},
      {"expect-ports", [](Node& node) { node.port_on(0).state = PortState::down; }},
      {"fabric-missing", [](Node& node) { node.profile.ports.clear(), node.cables.clear(); }},
  };
  for (const auto& [code, spoil] : ways) {
    Cluster cluster = healthy(4, 2);
    cluster.remember_ports();
    Node& node = cluster.nodes[1];
    node.profile.expect = Expectation{Fabric::ib, 2};
    node.profile.boot_grace.emplace();
    EXPECT_EQ(checked(cluster), "ok");
    spoil(node);
    const Verdict spared = verdict_on(cluster);
    EXPECT_EQ(first_finding(spared).code, code);
    EXPECT_EQ(spared.outcome, Outcome::failed) << code;
    EXPECT_EQ(ranks_where(spared.sightings, [](const Sighting& seen) { return seen.excuse == Excuse::booting; }).text(),
              "1")
        << code;
    EXPECT_EQ(proved(spared).text(), "") << code;

    node.profile.boot_grace->lost_ports = {{"mlx5_0:1", Fabric::ib}};
    EXPECT_EQ(proved(verdict_on(cluster)).text(), "1") << code;
    node.profile.boot_grace.reset();
    EXPECT_EQ(proved(verdict_on(cluster)).text(), "1") << code;
  }
}

TEST(Booting, OnlyWhatWasActiveDuringThisBootCountsAsLost) {
  MadeMachine machine{0};
  machine.add_infiniband({});
  machine.add_infiniband({}).state = PortState::down;
  const History history =
      enter_check(brought_up_to({}, {"first", 60}, 1000), {.inventory = machine.inventory}, 1000).history;
  machine.take_down("mlx5_0:1");
  const auto grace_at = [&](const Boot& boot, bool is_health_check = false) {
    return make_profile(machine.inventory, {}, brought_up_to(history, boot, 2000, is_health_check), 2000, boot)
        .boot_grace;
  };
  EXPECT_EQ(grace_at({"first", 119}), (BootGrace{{{"mlx5_0:1", Fabric::ib}}}));
  EXPECT_EQ(grace_at({"second", 119}), BootGrace{});
  EXPECT_EQ(grace_at({"second", 120}), std::nullopt);
  // A node may take long to start slurmd, and its links may train later still.
  EXPECT_EQ(grace_at({"second", 900}, true), BootGrace{});
  EXPECT_EQ(brought_up_to({}, {"first", 899}, 2000, true).grace_from, 899);
  EXPECT_EQ(brought_up_to({}, {"first", 900}, 2000, true).grace_from, 0);
}

void withhold(Node& node, int rail) { node.port_on(rail).access = AccessError{AccessFault::cgroup, "denied"}; }

TEST(AdaptersAsResources, AGrantThatMatchesNoOtherNodesDrainsNothing) {
  Cluster cluster = healthy(4, 2);
  for (Node& node : cluster.nodes) withhold(node, 1);
  EXPECT_EQ(checked(cluster), "ok note:device-cgroup[0-3]");
  cluster.nodes[2].port_on(1).access.reset();
  withhold(cluster.nodes[2], 0);
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(verdict.outcome, Outcome::failed);
  EXPECT_EQ(proved(verdict).text(), "");
}

TEST(AdaptersAsResources, AJobThatWasGivenNoneIsATcpJobToTheProlog) {
  Cluster cluster = healthy(4, 1);
  cluster.remember_ports();
  for (Node& node : cluster.nodes) {
    node.profile.expect = Expectation{Fabric::ib};
    leave_out_ungranted_fabric(node.profile);
  }
  EXPECT_EQ(verdict_on(cluster).choice->fabric, Fabric::ib);
  for (Node& node : cluster.nodes) withhold(node, 0);
  EXPECT_EQ(checked(cluster), "failed error:device-cgroup[0-3]");
  for (Node& node : cluster.nodes) leave_out_ungranted_fabric(node.profile);
  EXPECT_EQ(checked(cluster), "ok");
  EXPECT_EQ(verdict_on(cluster).choice->fabric, Fabric::tcp);
}

TEST(KnownSilence, IsNotWaitedForAgain) {
  for (const char* silent : {"0", "1", "3", "0-1"}) {
    Cluster cluster = healthy(6, 1);
    const RankSet absent = RankSet::parse(silent).value();
    for (const int rank : absent.list()) cluster.nodes[rank].start.reset();
    EXPECT_GT(run_check(cluster).last_answer(), 5s) << silent;
    cluster.job.absent = absent;
    const auto run = run_check(cluster);
    EXPECT_LT(run.last_answer(), 100ms) << silent;
    EXPECT_EQ(digest(run.nodes[5].verdict.value()), fmt::format("unknown warning:node-silent[{}]", silent));
  }
}

TEST(KnownSilence, HidesNoFault) {
  Cluster cluster = healthy(5, 1);
  cluster.nodes[0].start.reset();
  cluster.job.absent = RankSet::of(0);
  cluster.nodes[4].cable_on(0).dead = true;
  EXPECT_EQ(checked(cluster), "failed error:port-unreachable[4] warning:node-silent[0] drain:unless-shared[4]");
}

}  // namespace
}  // namespace fabric_check::simulator
