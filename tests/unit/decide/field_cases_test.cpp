// The kinds of fault that users report, as far as they show between nodes.
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

TEST(RoceGidSelection, RoutableVersionTwoIsChosen) {
  EXPECT_EQ(verdict_on(healthy(3, 1, Fabric::roce)).choice->gid_kind, GidKind::roce_v2_ipv4);
}

TEST(RoceGidSelection, KindThatAllNodesHaveIsTriedAndChosen) {
  Cluster cluster = healthy(4, 1, Fabric::roce);
  cluster.nodes[3].port_on(0).gid_kinds.pop_back();
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "warning warning:gid-mismatch[3]");
  EXPECT_EQ(verdict.choice->gid_kind, GidKind::roce_v2_link_local);
}

TEST(RoceGidSelection, NoCommonKindRefusesAndDrainsNone) {
  Cluster cluster = healthy(4, 1, Fabric::roce);
  for (Node& node : cluster.nodes) node.port_on(0).gid_kinds = {GidKind::roce_v2_ipv4};
  cluster.nodes[3].port_on(0).gid_kinds = {GidKind::roce_v1};
  EXPECT_EQ(checked(cluster), "failed error:port-unreachable[3] warning:gid-mismatch[3]");
}

TEST(UserspaceVerbsLibrary, MissingOrOfTheWrongAbi) {
  Cluster cluster = healthy(3, 1);
  cluster.nodes[1].port_on(0).access = AccessError{AccessFault::library_missing};
  cluster.nodes[2].port_on(0).access = AccessError{AccessFault::library_abi};
  EXPECT_EQ(checked(cluster), "failed error:provider-library-missing[1] error:provider-library-abi[2]");
}

TEST(DuplicateAddress, OnABridgeOfSeveralNodes) {
  Cluster cluster = healthy(3, 0);
  cluster.nodes[0].profile.bridge_addresses = {"172.17.0.1"};
  EXPECT_EQ(checked(cluster), "ok");
  cluster.nodes[2].profile.bridge_addresses = {"172.17.0.1"};
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "ok note:duplicate-address[0,2]");
  EXPECT_EQ(verdict.choice->duplicate_addresses, Hosts{"172.17.0.1"});
}

TEST(DuplicateAddress, OnAnOrdinaryInterface) {
  Cluster cluster = healthy(3, 0);
  for (const int rank : {1, 2}) cluster.nodes[rank].addresses.emplace_back("192.168.122.1/24");
  EXPECT_EQ(checked(cluster), "warning warning:duplicate-address[1-2]");
}

TEST(DeviceAbsent, NodeWithoutRdmaMovesTheWholeJobToTcp) {
  Cluster cluster = healthy(3, 1);
  cluster.nodes[1].profile.ports.clear();
  cluster.nodes[1].cables.clear();
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "warning warning:no-common-fabric[1]");
  EXPECT_EQ(verdict.choice->fabric, Fabric::tcp);
  cluster.job.options.fabric = Fabric::ib;
  EXPECT_EQ(checked(cluster), "failed error:fabric-missing[1]");
}

TEST(DeviceAbsent, CardThatHasPassedBeforeIsAFault) {
  Cluster cluster = healthy(3, 1);
  cluster.remember_ports();
  cluster.nodes[1].episodes.push_back({0, Ailment::vanished});
  EXPECT_EQ(checked(cluster), "failed error:fabric-missing[1] drain:now[1]");
}

TEST(PortDown, OnOmniPath) {
  Cluster cluster = healthy(2, 1, Fabric::opa);
  cluster.nodes[1].port_on(0).state = PortState::down;
  EXPECT_EQ(checked(cluster), "failed error:link-down[1]");
}

TEST(PortDown, SparePortsAreNoFault) {
  Cluster cluster = healthy(3, 2);
  for (Node& node : cluster.nodes) node.port_on(1).state = PortState::down;
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(NoSubnetManager, AllPortsInInit) {
  Cluster cluster = healthy(3, 2);
  for (Node& node : cluster.nodes) node.port_on(0).state = node.port_on(1).state = PortState::init;
  EXPECT_EQ(checked(cluster), "failed error:no-subnet-manager[0-2]");
}

TEST(PortsOfDifferentKinds, SlowerKindIsLeftOutUnlessAskedFor) {
  Cluster cluster = healthy(3, 1);
  cluster.add_rail(Fabric::roce, 25);
  for (Node& node : cluster.nodes) node.profile.would_change = true;
  EXPECT_EQ(verdict_on(cluster).nodes.at(0).value.usable, Hosts{"mlx5_0:1"});
  cluster.job.options.fabric = Fabric::roce;
  EXPECT_EQ(verdict_on(cluster).nodes.at(0).value.usable, Hosts{"mlx5_1:1"});
}

TEST(PortsOfDifferentKinds, ManagementNicThatPassesNoRdmaIsNoFault) {
  Cluster cluster = healthy(3, 1, Fabric::roce);
  for (Node& node : cluster.nodes) {
    node.port_on(0).use = PortUse::default_route;
    node.cable_on(0).dead = true;
  }
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "warning warning:network-silent[0-2] note:fabric-unreachable[0-2]");
  EXPECT_EQ(verdict.choice->fabric, Fabric::tcp);
}

TEST(PortsOfDifferentKinds, ManagementNicThatWorksBetweenOthersIsTheFabric) {
  Cluster cluster = healthy(4, 1, Fabric::roce);
  for (Node& node : cluster.nodes) node.port_on(0).use = PortUse::default_route;
  EXPECT_EQ(verdict_on(cluster).outcome, Outcome::ok);
  cluster.nodes[2].cable_on(0).dead = true;
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(verdict.outcome, Outcome::failed);
  EXPECT_EQ(proved(verdict), RankSet::of(2));
}

TEST(LockedMemoryLimit, LowHardLimitRefusesOnlyAJobOnRdma) {
  Cluster cluster = healthy(2, 1);
  cluster.nodes[1].profile.memlock = {64 << 10, 64 << 10};
  EXPECT_EQ(checked(cluster), "failed error:memlock-low[1]");
  cluster.job.options.fabric = Fabric::tcp;
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(DeviceNotOpenable, CgroupAdmitsOneOfTwoDevicesOnOneNode) {
  Cluster cluster = healthy(2, 2);
  cluster.nodes[1].port_on(1).access = AccessError{AccessFault::cgroup};
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(verdict.outcome, Outcome::corrected);
  EXPECT_EQ(value_of(verdict.nodes, 0)->usable, Hosts{"mlx5_0:1"});
}

TEST(RailsThatCannotReachEachOther, AreNoFaultInAnyOrder) {
  for (const Fabric fabric : {Fabric::ib, Fabric::roce}) {
    Cluster cluster = make_cluster(12, 8, fabric);
    cluster.shuffle_cables();
    cluster.dead_address_blocks = 3s;
    EXPECT_EQ(checked(cluster), "ok");
  }
}

TEST(SeparateSubnets, RefuseAndDrainNone) {
  Cluster cluster = healthy(4, 1);
  cluster.nodes[3].cable_on(0).subnet = "fe80/7";
  EXPECT_EQ(checked(cluster), "ok") << "a route joins them";
  cluster.nodes[3].cable_on(0).island = 1;
  EXPECT_EQ(checked(cluster), "failed error:subnets-differ[3]");
}

TEST(MtuMismatch, BetweenNodesWarns) {
  Cluster cluster = healthy(3, 1);
  cluster.nodes[2].port_on(0).mtu = 4096;
  EXPECT_EQ(checked(cluster), "warning warning:mtu-differs[2]");
}

TEST(MtuMismatch, OnThePathLosesOnlyLargePackets) {
  Cluster cluster = healthy(4, 1);
  cluster.nodes[2].cable_on(0).drops_large = true;
  EXPECT_EQ(checked(cluster), "failed error:large-packets-lost[2] drain:unless-shared[2]");
}

TEST(MtuMismatch, LosesLargeTcpSegments) {
  Cluster cluster = healthy(4, 0);
  cluster.nodes[2].drops_large_segments = true;
  EXPECT_EQ(checked(cluster), "failed error:large-packets-lost[2]");
}

TEST(PartitionKey, EachPortTakesItsFullOneAtOnce) {
  Cluster cluster = healthy(3, 2);
  for (Node& node : cluster.nodes) node.port_on(0).pkeys = {0x7fff, 0x8001};
  const auto run = run_check(cluster);
  EXPECT_EQ(digest(run.enacted.at(0)), "ok");
  EXPECT_EQ(run.rounds, std::vector{Purpose::probe});
}

TEST(PartitionKey, CommonOneIsTriedAndChosen) {
  Cluster cluster = healthy(3, 1);
  for (Node& node : cluster.nodes) node.port_on(0).pkeys = {0xffff, 0x8001};
  EXPECT_EQ(verdict_on(cluster).choice->pkey, std::nullopt);
  cluster.nodes[2].port_on(0).pkeys = {0x8002, 0x8001};
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "corrected warning:pkey-mismatch[2]");
  EXPECT_EQ(verdict.choice->pkey, 0x8001);
}

TEST(PartitionKey, NodeInAnotherPartitionIsNotDrained) {
  Cluster cluster = healthy(4, 1);
  cluster.nodes[1].port_on(0).pkeys = {0x8002};
  EXPECT_EQ(checked(cluster), "failed error:port-unreachable[1] warning:pkey-mismatch[1]");
}

TEST(Firewall, RefusesAJobOnTcpAndWarnsBesideRdma) {
  for (const int rails : {0, 1}) {
    Cluster cluster = healthy(4, rails);
    cluster.nodes[2].filtered_networks = {"10.0.0.0/16"};
    EXPECT_EQ(checked(cluster), rails == 0 ? "failed error:tcp-unreachable[2]" : "warning warning:tcp-unreachable[2]");
  }
}

TEST(Firewall, AnotherNetworkIsTriedAndChosen) {
  Cluster cluster = healthy(4, 0);
  for (int rank = 0; rank < 4; ++rank)
    cluster.nodes[rank].addresses.push_back("10.9.0." + std::to_string(rank + 1) + "/24");
  EXPECT_EQ(verdict_on(cluster).choice->network, "");
  cluster.nodes[2].filtered_networks = {"10.0.0.0/16"};
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "corrected warning:tcp-unreachable[2]");
  EXPECT_EQ(verdict.choice->network, "10.9.0.0/24");
}

TEST(Firewall, EfaSecurityGroupIsNamedInTheRemedy) {
  Cluster cluster = healthy(2, 1, Fabric::efa);
  cluster.nodes[0].cable_on(0).dead = true;
  EXPECT_NE(first_finding(verdict_on(cluster)).remedy.find("security group"), std::string::npos);
}

TEST(SlowLink, BelowItsPeersWarnsAndFasterIsFine) {
  Cluster cluster = healthy(4, 1);
  PortFacts& port = cluster.nodes[1].port_on(0);
  port.rate_gbps = 400;
  EXPECT_EQ(checked(cluster), "ok");
  port.rate_gbps = 100;
  EXPECT_EQ(checked(cluster), "warning warning:link-slow[1]");
  port.width = 2;
  EXPECT_EQ(checked(cluster), "warning warning:link-narrow[1]");
}

TEST(SlowLink, BelowItsOwnPast) {
  Cluster cluster = healthy(2, 1);
  for (Node& node : cluster.nodes) node.port_on(0).earlier_rate_gbps = 400;
  EXPECT_EQ(first_finding(verdict_on(cluster)).message, "mlx5_0:1 runs at 200 Gb/s; it has run at 400");
}

TEST(SlowLink, SlowerCardThatAllNodesHaveIsFine) {
  Cluster cluster = healthy(3, 2);
  cluster.add_rail(Fabric::ib, 100);
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(Firmware, ComparesOnlyWithinOneModel) {
  Cluster cluster = healthy(3, 1);
  cluster.nodes[1].port_on(0).firmware = "19.0";
  EXPECT_EQ(checked(cluster), "ok note:firmware-differs[1]");
  cluster.nodes[1].port_on(0).model = "MT_2";
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(LibfabricProvider, BrokenOnOneNodeIsBrokenForTheJob) {
  Cluster cluster = healthy(3, 1);
  for (Node& node : cluster.nodes) node.profile.providers = Providers{.working = {"tcp", "verbs"}};
  EXPECT_EQ(verdict_on(cluster).choice->providers->working, (Hosts{"tcp", "verbs"}));
  cluster.nodes[2].profile.providers = Providers{.working = {"tcp"}, .broken = {{"verbs", "fi_ep_bind"}}};
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "ok note:ofi-provider-broken[2]");
  EXPECT_EQ(verdict.choice->providers, cluster.nodes[2].profile.providers);
}

TEST(CheckInRefused, FirstNodesNameResolvesToLoopback) {
  Cluster cluster = healthy(3, 1);
  cluster.nodes[2].hosts_file["n0"] = {"127.0.1.1"};
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "warning warning:name-wrong[2]");
  EXPECT_EQ(first_finding(verdict).message, "the first node's name, n0, resolves to 127.0.1.1, a loopback address");
}

TEST(CheckInRefused, StaleOrMissingHostsEntry) {
  Cluster cluster = healthy(4, 1);
  cluster.nodes[1].hosts_file["n0"] = {"10.0.0.4"};
  cluster.nodes[2].hosts_file["n0"] = {"10.0.9.9"};
  EXPECT_EQ(checked(cluster), "warning warning:name-wrong[1-2]");
  cluster = healthy(2, 1);
  cluster.nodes[1].hosts_file["n0"] = {};
  EXPECT_EQ(checked(cluster), "warning warning:name-unresolved[1]");
}

TEST(CheckInRefused, OwnNameResolvesToLoopback) {
  Cluster cluster = healthy(3, 1);
  for (int rank = 0; rank < 3; ++rank) cluster.nodes[rank].hosts_file[cluster.job.hosts[rank]] = {"127.0.1.1"};
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "warning warning:name-wrong[0-2]");
  EXPECT_EQ(verdict.findings.size(), 1U);
}

TEST(FlakySetUp, NodeThatResetsAQuarterOfConnectionsIsNamedIn99Of100Trials) {
  for (const int nodes : {3, 4, 16}) {
    Cluster cluster = healthy(nodes, 0);
    int named = 0;
    for (int trial = 0; trial < 100; ++trial) {
      cluster.seed = trial;
      for (int rank = 0; rank < nodes; ++rank) cluster.nodes[rank].reset_share = rank == trial % nodes ? 0.25 : 0;
      named += checked(cluster) == "warning warning:tcp-flaky[" + std::to_string(trial % nodes) + "]" ? 1 : 0;
    }
    EXPECT_GE(named, 99) << nodes << " nodes";
  }
}

}  // namespace
}  // namespace fabric_check::simulator
