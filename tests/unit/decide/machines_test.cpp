// Real sites' machines, from their inventories to the verdict and the history. docs/machines.md has the shapes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "tests/simulator/random.hpp"
#include "tests/simulator/site.hpp"
#include "tests/simulator/variations.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

std::string ports_of(const Verdict& verdict, int rank = 0) { return join(value_of(verdict.nodes, rank)->usable, " "); }

std::string roles_of(const Verdict& verdict) {
  std::vector<std::string> roles;
  for (const PortStatus& port : value_of(verdict.nodes, 0)->ports) {
    const std::string text = fmt::format("{} {}", port.network, name_of(port.role));
    if (!contains(roles, text)) roles.push_back(text);
  }
  return join(roles, ", ");
}

// With nothing to print and no wait.
void expect_quiet_job(Site& site, Fabric fabric, const std::vector<int>& nodes = {}) {
  const auto run = site.run_job(nodes);
  EXPECT_EQ(run.enacted.at(0).outcome, Outcome::ok) << digest(run.enacted.at(0));
  EXPECT_EQ(run.enacted.at(0).choice->fabric, fabric);
  EXPECT_LT(run.last_answer(), 45ms);
}

void dgx(MadeMachine& machine) {
  for (int rail = 0; rail < 8; ++rail) machine.add_infiniband({0});
  for (int port = 0; port < 2; ++port) machine.add_infiniband({1}, 2);
  machine.add_management_nic(100);
}

void tcp_cluster(MadeMachine& machine) {
  machine.add_roce({0, 100}, 0);
  machine.cables.back().dead = true;
}

// As the first release left it: every Active port of the fastest kind.
void remember_as_first_release(Site& site, Fabric fabric) {
  for (MadeMachine& machine : site.machines) {
    for (const Port& port : machine.inventory.ports) {
      if (port.fabric != fabric) continue;
      machine.history.ports.push_back({.label = port.label(),
                                       .standing = Standing::linked,
                                       .passed = site.now,
                                       .fabric = fabric,
                                       .rate_gbps = port.rate_gbps,
                                       .rate_time = site.now});
    }
  }
}

void expect_on_all(Site& site, const Expectation& expect) {
  for (MadeMachine& machine : site.machines) machine.config.expect = expect;
}

TEST(Machines, NoVariationChangesAVerdict) {
  for (int seed = 1; seed <= 400; ++seed) EXPECT_EQ(check_variation(seed).breach, "");
  // Rare ones: a lost rail beside like storage or internal ports, planes with a dead port, a representor that is Down.
  for (const int seed : {508, 733, 971, 980, 1006, 1038, 1361, 1579, 5402, 8788})
    EXPECT_EQ(check_variation(seed).breach, "") << seed;
}

TEST(Machines, EachPortHasANetworkAndARole) {
  Site site{2, [](MadeMachine& machine) {
              dgx(machine);
              machine.add_gpu_switch_ports("NEXT_YEAR");
            }};
  EXPECT_EQ(roles_of(site.job()), "ib-1 job, ib-2 other, roce-1 management, ib-3 internal");
}

TEST(Machines, ANodeThatRunsTheSubnetManagerKeepsItsFabric) {
  Site site{3, dgx};
  for (MadeMachine& machine : site.machines) {
    for (int rail = 0; rail < 8; ++rail) machine.inventory.ports[rail].sm_lid = site.machines[1].inventory.ports[0].lid;
  }
  EXPECT_EQ(digest(site.health_check(1)), "ok note:network-unclear[0]");
  EXPECT_TRUE(std::ranges::none_of(site.machines[1].history.ports, &PortRecord::has_passed));
  const Verdict first = site.job();
  EXPECT_EQ(ports_of(first, 1), ports_of(first, 0));
  EXPECT_EQ(first.outcome, Outcome::ok);
  expect_quiet_job(site, Fabric::ib);
  EXPECT_EQ(ports_of(site.health_check(1)), ports_of(first, 0));
}

TEST(Machines, SwitchPortsThatShowOnlyTheirSubnetManagerHideNothing) {
  Site site{1, [](MadeMachine& machine) {
              for (int rail = 0; rail < 2; ++rail) machine.add_roce({rail, 100}, rail);
              machine.add_gpu_switch_ports("NEXT_YEAR");
              for (Port& port : machine.inventory.ports) port.pci_address.clear(), port.mtu = 0;
            }};
  EXPECT_EQ(ports_of(site.health_check(0)), "mlx5_0:1 mlx5_1:1");
}

TEST(Machines, ASilentNetworkCostsOnlyTheFirstJobAndComesBackOnceItWorks) {
  Site site{4, tcp_cluster};
  const Verdict first = site.job({0, 1});
  EXPECT_EQ(digest(first), "warning warning:network-silent[0-1] note:pair-unreachable[0-1]");
  EXPECT_EQ(first.choice->fabric, Fabric::tcp);
  expect_quiet_job(site, Fabric::tcp, {0, 1});
  const auto with_newcomers = site.run_job();
  EXPECT_EQ(with_newcomers.enacted.at(0).choice->fabric, Fabric::tcp);
  site.job({1, 2, 3});
  expect_quiet_job(site, Fabric::tcp, {2, 3});

  site.machines[0].take_down("mlx5_0:1");
  EXPECT_EQ(site.health_check(0).outcome, Outcome::ok);
  for (MadeMachine& machine : site.machines) machine.cables[0].dead = false;
  EXPECT_EQ(site.job({1, 2}).choice->fabric, Fabric::roce);
  expect_quiet_job(site, Fabric::roce, {1, 2});
}

TEST(Machines, OneNodesMemoryOfSilenceSparesNewNodesTheWait) {
  Site site{3, tcp_cluster};
  site.job({0, 1});
  const auto run = site.run_job({1, 2});
  EXPECT_EQ(digest(run.enacted.at(0)), "ok");
  EXPECT_LT(run.last_answer(), 200ms);
}

TEST(Machines, SilenceIsAFaultIfAnythingVouchesForTheNetwork) {
  const char* refused = "failed error:pair-unreachable[0-1]";
  EXPECT_EQ(digest(Site{2, tcp_cluster}.job({}, Fabric::roce)), refused);
  Site expected{2, tcp_cluster};
  expect_on_all(expected, {Fabric::roce});
  EXPECT_EQ(digest(expected.job()), refused);
  Site proven{2, [](MadeMachine& machine) { machine.add_roce({0, 100}, 0); }};
  proven.job();
  proven.machines[1].cables[0].dead = true;
  EXPECT_EQ(digest(proven.job()), refused);
  Site old{2, tcp_cluster};
  remember_as_first_release(old, Fabric::roce);
  EXPECT_EQ(old.job().choice->fabric, Fabric::tcp);
}

TEST(Machines, ANodeThatWasSilentWithADeadPartnerIsNotKeptOffTheFabric) {
  Site site{3, [](MadeMachine& machine) { machine.add_roce({0, 100}, 0); }};
  site.machines[1].cables[0].dead = true;
  EXPECT_EQ(site.job({0, 1}).choice->fabric, Fabric::tcp);
  EXPECT_EQ(site.job({0, 2}).choice->fabric, Fabric::roce);
  EXPECT_EQ(digest(site.job()), "failed error:port-unreachable[1] drain:unless-shared[1]");
}

TEST(Machines, ASilentPortThatCannotTellItsPlaneLeavesLaterJobsChecked) {
  Site site{2, [](MadeMachine& machine) {
              for (int plane = 0; plane < 2; ++plane)
                machine.add_infiniband({plane}).manager_guid = fmt::format("{:016x}", plane + 1);
            }};
  site.machines[1].cables[0].dead = true;
  site.machines[1].inventory.ports[0].manager_guid.clear();
  EXPECT_EQ(ports_of(site.job()), "mlx5_1:1");
  expect_quiet_job(site, Fabric::ib);
}

TEST(Machines, SilentInfiniBandGivesWayOnlyToOtherRails) {
  Site site{3, [](MadeMachine& machine) {
              machine.add_infiniband({0, 100});
              machine.cables.back().dead = true;
              machine.add_management_nic();
            }};
  EXPECT_EQ(digest(site.job()), "failed error:fabric-unreachable[0-2]");
  for (MadeMachine& machine : site.machines) machine.add_roce({1, 100}, 1);
  EXPECT_EQ(ports_of(site.job()), "mlx5_2:1");
  expect_quiet_job(site, Fabric::roce);
}

TEST(Machines, AFilteredStoragePortThatIsLikeTheRailsIsLearnt) {
  Site site{3, [](MadeMachine& machine) {
              for (int rail = 0; rail < 3; ++rail) machine.add_roce({rail}, rail);
              machine.cables.back().dead = true;
            }};
  EXPECT_EQ(ports_of(site.job()), "mlx5_0:1 mlx5_1:1");
  expect_quiet_job(site, Fabric::roce);
}

TEST(Machines, ATcpClusterNeedsNoWorkingProvider) {
  for (const AccessFault fault :
       {AccessFault::library_abi, AccessFault::library_missing, AccessFault::file_missing, AccessFault::no_address}) {
    Site site{3, tcp_cluster};
    for (MadeMachine& machine : site.machines)
      machine.denial = AccessError{fault, "", fault == AccessFault::file_missing};
    const Verdict first = site.job();
    EXPECT_EQ(first.outcome, Outcome::warning);
    EXPECT_EQ(proved(first).text(), "");
    expect_quiet_job(site, Fabric::tcp);
  }
  Site closed{2, tcp_cluster};
  for (MadeMachine& machine : closed.machines) machine.denial = AccessError{AccessFault::mode, "", true};
  EXPECT_EQ(digest(closed.job()), "failed error:device-mode[0-1]");
}

TEST(Machines, AnUnexplainedProbeErrorIsUnknownAndChangesAndRecordsNothing) {
  const std::vector<void (*)(MadeMachine&)> shapes{[](MadeMachine& machine) { machine.add_roce({0}, 0); },
                                                   [](MadeMachine& machine) { machine.add_management_nic(); },
                                                   [](MadeMachine& machine) { machine.add_infiniband({}); }};
  for (const auto equip : shapes) {
    Site site{3, equip};
    for (MadeMachine& machine : site.machines) machine.denial = AccessError{AccessFault::other, "ibv_create_qp failed"};
    const Verdict first = site.job();
    EXPECT_EQ(digest(first), "unknown warning:device-unusable[0-2]");
    EXPECT_TRUE(first.nodes.at(0).value.changes.empty());

    for (MadeMachine& machine : site.machines) machine.denial.reset();
    const simulator::Run next = site.run_job();
    EXPECT_EQ(next.rounds, std::vector{Purpose::probe});
    EXPECT_EQ(ports_of(next.enacted.at(0)), "mlx5_0:1");
  }
}

TEST(Machines, ABondWithoutRoceLagIsNotTheFabric) {
  Site site{3, [](MadeMachine& machine) {
              machine.add_roce({0, 100}, 0);
              Port& second = machine.add_roce({0, 100}, 0);
              second.netdev = machine.inventory.ports[0].netdev;
              machine.cables.back().dead = true;
            }};
  expect_quiet_job(site, Fabric::tcp);
}

TEST(Machines, AJobsFabricSparesItButNotTheNode) {
  Site site{3, dgx};
  site.job();
  for (int rail = 0; rail < 8; ++rail) site.machines[2].take_down(fmt::format("mlx5_{}:1", rail));
  const Verdict verdict = site.job({}, Fabric::tcp);
  EXPECT_EQ(digest(verdict), "ok note:link-down[2] drain:now[2]");
  EXPECT_EQ(verdict.choice->fabric, Fabric::tcp);
}

TEST(Machines, AJobsFabricDrainsNoNode) {
  Site site{3, dgx};
  EXPECT_EQ(ports_of(site.job({}, Fabric::roce)), "mlx5_10:1");
  site.machines[2].cable("mlx5_10:1").dead = true;
  EXPECT_EQ(digest(site.job({}, Fabric::roce)), "failed error:port-unreachable[2]");
  EXPECT_EQ(digest(site.job()), "ok");
}

TEST(Machines, ExpectCountsOnlyThePortsOfTheJobsNetwork) {
  Site site{3, [](MadeMachine& machine) {
              dgx(machine);
              machine.add_gpu_switch_ports("MT_0000001121");
            }};
  remember_as_first_release(site, Fabric::ib);
  expect_on_all(site, {Fabric::ib, 8});
  EXPECT_EQ(digest(site.health_check(0)), "ok");
  expect_quiet_job(site, Fabric::ib);
  for (const int ports : {9, 12}) {
    expect_on_all(site, {Fabric::ib, ports});
    EXPECT_EQ(digest(site.health_check(1)), "failed error:expect-ports[0] drain:now[0]") << ports;
  }
}

TEST(Machines, ARememberedPortThatIsInternalDrainsNothing) {
  Site site{2, [](MadeMachine& machine) {
              machine.add_gpu_switch_ports("MT_0000001121");
              machine.add_roce({0, 100}, 0);
            }};
  remember_as_first_release(site, Fabric::ib);
  for (int port = 0; port < 4; ++port) site.machines[0].take_down(fmt::format("mlx5_{}:1", port));
  EXPECT_EQ(digest(site.health_check(0)), "ok");
  expect_quiet_job(site, Fabric::roce);
}

TEST(Machines, ACardThatIsGoneIsNamedAndCostsOnlyItsOwnNode) {
  for (const bool has_history : {false, true}) {
    Site site{3, dgx};
    if (has_history) site.job();
    site.machines[1].remove("mlx5_3:1");
    EXPECT_EQ(digest(site.health_check(1)),
              has_history ? "warning warning:card-missing[0]" : "ok note:card-missing[0]");
    const Verdict verdict = site.job();
    EXPECT_EQ(digest(verdict), "corrected warning:card-missing[1]");
    EXPECT_EQ(ports_of(verdict, 1), "mlx5_0:1 mlx5_1:1 mlx5_2:1 mlx5_4:1 mlx5_5:1 mlx5_6:1 mlx5_7:1");
    for (const int rank : {0, 2}) EXPECT_THAT(value_of(verdict.nodes, rank)->usable, testing::SizeIs(8));
  }
}

TEST(Machines, LossesOfManyNodesAreAllNamedAndDoNotAddUp) {
  for (const auto& [nodes, short_nodes] : {std::pair{3, 2}, {32, 7}}) {
    Site site{nodes, dgx};
    for (int rank = 0; rank < short_nodes; ++rank) site.machines[rank].take_down(fmt::format("mlx5_{}:1", rank));
    const Verdict verdict = site.job();
    const auto warns = [](const Finding& one) {
      return checks::link_down.made(one) && one.severity == Severity::warning;
    };
    EXPECT_EQ(ranks_where(verdict.findings, warns), RankSet::all(short_nodes));
    for (int rank = 0; rank < nodes; ++rank)
      EXPECT_THAT(value_of(verdict.nodes, rank)->usable, testing::SizeIs(rank < short_nodes ? 7 : 8)) << rank;
  }
}

TEST(Machines, OneLaneNeedsNoPeerToShowUnlessCablesAreSplitSo) {
  const auto alone = [](double gbps, int lanes) {
    Site site{1, [&](MadeMachine& machine) { machine.add_infiniband({0, gbps}).width = lanes; }};
    return digest(site.health_check(0));
  };
  EXPECT_EQ(alone(50, 1), "warning warning:link-narrow[0]");
  EXPECT_EQ(alone(100, 2), "ok");
  EXPECT_EQ(alone(200, 1), "ok");
}

TEST(Machines, ANodeWhoseComputeCardsAreAllGoneIsNotSavedByItsStorage) {
  Site site{3, dgx};
  site.job();
  for (int rail = 0; rail < 8; ++rail) site.machines[1].remove(fmt::format("mlx5_{}:1", rail));
  EXPECT_EQ(digest(site.job()), "failed error:fabric-missing[1] drain:now[1]");
}

TEST(Machines, ALoneNodesOddCardIsReportedAndASpareIsNot) {
  const auto alone = [](const auto& change) {
    Site site{1, [](MadeMachine& machine) {
                for (int rail = 0; rail < 4; ++rail) machine.add_infiniband({0});
              }};
    change(site.machines[0]);
    return digest(site.health_check(0));
  };
  EXPECT_EQ(alone([](MadeMachine& /*machine*/) {}), "ok");
  EXPECT_EQ(alone([](MadeMachine& machine) { machine.port("mlx5_2:1").rate_gbps = 200; }),
            "warning warning:link-slow[0]");
  EXPECT_EQ(
      alone([](MadeMachine& machine) { machine.port("mlx5_2:1").rate_gbps = 100, machine.port("mlx5_2:1").width = 1; }),
      "warning warning:link-narrow[0]");
  EXPECT_EQ(alone([](MadeMachine& machine) { machine.take_down("mlx5_2:1"); }), "warning warning:link-down[0]");
  const auto never_cabled = [](MadeMachine& machine) {
    machine.take_down("mlx5_2:1");
    machine.port("mlx5_2:1").lid = machine.port("mlx5_2:1").sm_lid = 0;
  };
  EXPECT_EQ(alone(never_cabled), "ok note:link-down[0]");
  const auto add_spare = [](MadeMachine& machine) {
    Port& spare = machine.add_infiniband({0}, 0);
    spare = {
        .device = "mlx5_0", .number = 2, .state = PortState::down, .lid = 0xffff, .sm_lid = 0, .model = spare.model};
  };
  EXPECT_EQ(alone(add_spare), "ok");
}

TEST(Machines, AMixedPartitionIsHealthy) {
  Site site{3, [](MadeMachine& /*machine*/) {}};
  site.machines[0].add_infiniband({0, 100, "CX6-100"}).width = 2;
  site.machines[1].add_infiniband({0, 200, "CX6"}).mtu = 2048;
  for (int rail = 0; rail < 2; ++rail) site.machines[2].add_infiniband({0, 400, "CX7"});
  const Verdict verdict = site.job();
  EXPECT_EQ(digest(verdict), "ok");
  EXPECT_EQ(ports_of(verdict, 2), "mlx5_0:1 mlx5_1:1");
}

TEST(Machines, NodesOfTwoSortsMeetOnTheirCommonSubnetAndNeitherIsDrainedForIt) {
  Site site{3, dgx};
  site.machines.emplace_back(3).add_infiniband({1}, 2);
  const Verdict verdict = site.job();
  EXPECT_EQ(digest(verdict), "warning warning:no-common-fabric[3]");
  EXPECT_EQ(ports_of(verdict), "mlx5_8:1 mlx5_9:1");
  for (const char* label : {"mlx5_8:1", "mlx5_9:1"}) site.machines[0].cable(label).dead = true;
  EXPECT_EQ(digest(site.job()), "failed error:port-unreachable[0] warning:no-common-fabric[3]");
}

TEST(Machines, IslandsAreToldApartByTheirManagersGuid) {
  Site site{4, [](MadeMachine& machine) { machine.add_infiniband({0}).manager_guid = "a"; }};
  site.machines[3].inventory.ports[0].manager_guid.clear();
  expect_quiet_job(site, Fabric::ib);
  site.machines[3].inventory.ports[0].manager_guid = "b";
  site.machines[3].cables[0].island = 1;
  EXPECT_EQ(digest(site.job()), "failed error:subnets-differ[3]");
}

TEST(Machines, UnlikeNetworksOfOneWidthAreBothUsedAndThatIsSaidOnce) {
  Site site{2, [](MadeMachine& machine) {
              machine.add_infiniband({0, 200, "CX6"});
              for (int port = 0; port < 2; ++port) machine.add_infiniband({1, 100, "CX5"}, 2);
            }};
  const Verdict first = site.job();
  EXPECT_EQ(digest(first), "warning warning:network-unclear[0-1]");
  EXPECT_EQ(ports_of(first), "mlx5_0:1 mlx5_1:1 mlx5_2:1");
  expect_quiet_job(site, Fabric::ib);
}

TEST(Machines, RailsOfOneNodeMayHaveGidsOfTwoKinds) {
  Site site{3, [](MadeMachine& machine) {
              machine.add_roce({0}, 0);
              machine.add_roce({1}, 1).gids.back().kind = GidKind::roce_v2_ipv6;
            }};
  expect_quiet_job(site, Fabric::roce);
  site.machines[1].cables[1].dead = true;
  EXPECT_EQ(digest(site.job()), "corrected warning:port-unreachable[1]");
}

TEST(Machines, EfaLosesADeviceOnEveryNode) {
  Site site{3, [](MadeMachine& machine) {
              for (int rail = 0; rail < 32; ++rail) machine.add_other(Fabric::efa, {0, 100});
              machine.add_gpu_switch_ports("MT_0000001121");
            }};
  expect_quiet_job(site, Fabric::efa);
  site.machines[1].cable("mlx5_0:1").dead = true;
  const Verdict verdict = site.job();
  EXPECT_EQ(digest(verdict), "corrected warning:port-unreachable[1]");
  for (int rank = 0; rank < 3; ++rank)
    EXPECT_THAT(value_of(verdict.nodes, rank)->usable,
                testing::AllOf(testing::SizeIs(31), testing::Not(testing::Contains("mlx5_0:1"))));
  for (int rail = 0; rail < 32; ++rail) site.machines[1].cables[rail].dead = true;
  EXPECT_EQ(proved(site.job()).text(), "1");
}

TEST(Machines, SlingshotWithoutAnEndpointIsJudgedByItsLinks) {
  Cluster cluster = make_cluster(3, 2, Fabric::cxi);
  cluster.remember_ports();
  for (Node& node : cluster.nodes) node.port_on(0).unprobed = node.port_on(1).unprobed = "no cxi provider";
  const auto run = run_check(cluster);
  EXPECT_EQ(digest(run.enacted.at(0)), "ok note:port-not-probed[0-2]");
  EXPECT_EQ(run.rounds, std::vector{Purpose::probe});
  EXPECT_THAT(run.enacted[0].coverage, testing::HasSubstr("only the links"));
  cluster.nodes[1].port_on(0).state = PortState::down;
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(checks::link_down.nodes_in(verdict.findings).text(), "1");
  for (int rank = 0; rank < 3; ++rank) EXPECT_EQ(ports_of(verdict, rank), "mlx5_1:1");
  cluster.nodes[1].port_on(1).state = PortState::down;
  EXPECT_EQ(proved(verdict_on(cluster)).text(), "1");
}

TEST(Machines, LikeNodesGetTheirRailsInOneOrderWhicheverEchoComesFirst) {
  for (int seed = 0; seed < 20; ++seed) {
    Site site{4, dgx};
    Random random{static_cast<std::uint64_t>(seed)};
    Cluster cluster = make_cluster(4, 0);
    cluster.job.options.verbose = true;
    for (int rank = 0; rank < 4; ++rank) {
      for (Cable& cable : site.machines[rank].cables) cable.resolves_in = random.up_to(120ms);
      cluster.nodes[rank] = site.machines[rank].as_node(site.now);
    }
    const Verdict verdict = verdict_on(cluster);
    for (int rank = 0; rank < 4; ++rank)
      EXPECT_EQ(ports_of(verdict, rank), "mlx5_0:1 mlx5_1:1 mlx5_2:1 mlx5_3:1 mlx5_4:1 mlx5_5:1 mlx5_6:1 mlx5_7:1")
          << seed;
  }
}

}  // namespace
}  // namespace fabric_check::simulator
