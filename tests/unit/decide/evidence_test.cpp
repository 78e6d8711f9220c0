// Only evidence changes a job: labels, lost rails, the site's own word, and losses that must be seen twice.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/policy/jobs/disposal.hpp"
#include "core/report/corrections.hpp"
#include "core/report/text.hpp"
#include "tests/simulator/resolutions.hpp"
#include "tests/simulator/schedule.hpp"
#include "tests/simulator/site.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

void rails_and_storage(MadeMachine& machine) {
  for (int rail = 0; rail < 8; ++rail) machine.add_infiniband({0});
  for (int port = 0; port < 2; ++port) machine.add_infiniband({1}, 2);
}

// Each rail has addresses of its own, and routers join them.
void routed_rails(MadeMachine& machine) {
  for (int rail = 0; rail < 8; ++rail) machine.add_roce({0}, std::nullopt);
}

std::string label_of(int card) { return fmt::format("mlx5_{}:1", card); }

std::vector<int> rails_left(const Verdict& verdict, int nodes) {
  std::vector<int> counts;
  counts.reserve(nodes);
  for (int rank = 0; rank < nodes; ++rank) counts.push_back(value_of(verdict.nodes, rank)->rails.left);
  return counts;
}

TEST(Labels, ANewManagerOnAnyOfANodesRailsChangesNothing) {
  for (const int nodes : {2, 3}) {
    for (int changed = 1; changed <= 8; ++changed) {
      Site site{nodes, rails_and_storage};
      for (int rail = 0; rail < changed; ++rail) site.machines[1].inventory.ports[rail].sm_lid = 77;
      const Verdict verdict = site.job();
      EXPECT_EQ(digest(verdict), "ok") << changed;
      EXPECT_EQ(rails_left(verdict, nodes), std::vector(nodes, 8)) << changed;
    }
  }
}

TEST(Labels, TwoSortsOfNodeMeetOnTheirStorageOnlyIfTheirOwnNetworksDoNot) {
  for (const int wiring : {0, 5}) {
    Site site{2, rails_and_storage};
    MadeMachine& other = site.machines.emplace_back(2);
    for (int rail = 0; rail < 4; ++rail) other.add_infiniband({wiring, 200, "CX6"}, 77);
    other.add_infiniband({1, 200, "CX6"}, 2);
    const Verdict verdict = site.job();
    EXPECT_TRUE(verdict.verified());
    EXPECT_EQ(rails_left(verdict, 3), wiring == 0 ? (std::vector{8, 8, 4}) : (std::vector{2, 2, 1}));
  }
}

TEST(Labels, LikeNodesOnTwoIslandsAreNotMovedToTheirStorage) {
  Site site{3, rails_and_storage};
  for (int rail = 0; rail < 8; ++rail) {
    site.machines[2].inventory.ports[rail].sm_lid = 77;
    site.machines[2].cables[rail].island = 1;
  }
  EXPECT_EQ(digest(site.job()), "failed error:subnets-differ[2]");
}

TEST(Labels, CardsOfOneChipAreRailsWhateverTheirBoards) {
  Site site{2, [](MadeMachine& machine) {
              for (int rail = 0; rail < 8; ++rail)
                machine.add_roce({rail, 400, rail < 6 ? "A" : "B"}, rail).chip = "15b3:1021";
            }};
  EXPECT_EQ(rails_left(site.job(), 2), (std::vector{8, 8}));
}

TEST(PassingOver, TakesRdmaAtLeastHalfAsWideOrFromEthernetTcp) {
  const auto with_dead_rails = [](bool on_ethernet, int storage_ports) {
    Site site{2, [&](MadeMachine& machine) {
                for (int rail = 0; rail < 8; ++rail)
                  on_ethernet ? machine.add_roce({rail}, rail) : machine.add_infiniband({0});
                for (int port = 0; port < storage_ports; ++port) machine.add_roce({20, 400, "CX6"}, 20);
              }};
    for (int rail = 0; rail < 8; ++rail) site.machines[1].cables[rail].dead = true;
    const Verdict first = site.job();
    EXPECT_EQ(site.job().choice->fabric, first.choice->fabric);
    return fmt::format("{} {}", name_of(first.outcome), name_of(first.choice->fabric));
  };
  EXPECT_EQ(with_dead_rails(false, 2), "failed ib");
  EXPECT_EQ(with_dead_rails(false, 4), "warning roce");
  EXPECT_EQ(with_dead_rails(true, 2), "warning tcp");
}

TEST(PassingOver, NeverTakesANetworkThatTheJobsVariablesName) {
  Cluster cluster = healthy(2, 2, Fabric::roce);
  for (Cable& cable : cluster.nodes[1].cables) cable.dead = true;
  EXPECT_EQ(verdict_on(cluster).choice->fabric, Fabric::tcp);
  cluster.nodes[0].port_on(0).in_variables = true;
  EXPECT_EQ(checked(cluster), "failed error:pair-unreachable[0-1]");
}

TEST(LostRails, MoreThanHalfMakeANodeFaultyHoweverTheyWereLost) {
  const auto after_losing = [](int down, int dead, int gone = 0, int nodes = 3) {
    Site site{nodes, rails_and_storage};
    site.job();
    for (int rail = 0; rail < down; ++rail) site.machines[1].take_down(label_of(rail));
    for (int rail = down; rail < down + dead; ++rail) site.machines[1].cable(label_of(rail)).dead = true;
    for (int rail = 0; rail < gone; ++rail) site.machines[1].remove(label_of(7 - rail));
    return digest(site.job());
  };
  EXPECT_EQ(after_losing(4, 0), "corrected warning:link-down[1]");
  EXPECT_EQ(after_losing(2, 2), "corrected warning:link-down[1] warning:port-unreachable[1]");
  EXPECT_EQ(after_losing(5, 0), "failed error:link-down[1] drain:now[1]");
  EXPECT_EQ(after_losing(0, 5), "failed error:port-unreachable[1] drain:unless-shared[1]");
  EXPECT_EQ(after_losing(3, 2), "failed error:link-down[1] error:port-unreachable[1] drain:unless-shared[1]");
  EXPECT_EQ(after_losing(0, 0, 5), "failed error:card-missing[1] drain:now[1]");
  EXPECT_EQ(after_losing(3, 2, 0, 2), "failed error:link-down[1] error:port-unreachable[1]") << "it has no witnesses";
}

TEST(LostRails, OnlyThoseCountThatTheNodeIsKnownToHave) {
  Site site{3, rails_and_storage};
  for (int rail = 0; rail < 5; ++rail) site.machines[1].take_down(label_of(rail));
  EXPECT_EQ(site.health_check(1).outcome, Outcome::warning);
  for (int rail = 0; rail < 8; ++rail) site.machines[1].config.rails.push_back(label_of(rail));
  EXPECT_EQ(digest(site.health_check(1)), "failed error:link-down[0] drain:now[0]");
}

TEST(LostRails, WhereRailsReachEachOtherNoNodeLosesMoreThanItsOwn) {
  for (const auto equip : {rails_and_storage, routed_rails}) {
    for (const int short_nodes : {1, 3, 8}) {
      Site site{20, equip};
      site.job();
      std::vector<int> own(20, 8);
      for (int rank = 0; rank < short_nodes; ++rank) {
        if (rank % 2 == 0) site.machines[rank].cable(label_of(rank)).dead = true;
        if (rank % 2 == 1) site.machines[rank].take_down(label_of(rank));
        own[rank] = 7;
      }
      for (const char* job : {"the first", "one that knows of the losses"}) {
        const Verdict verdict = site.job();
        EXPECT_EQ(rails_left(verdict, 20), own) << job << ", " << short_nodes;
        EXPECT_FALSE(verdict.choice->rails_apart);
      }
    }
  }
}

TEST(LostRails, ShowWhetherRailsAreApartAlsoWhenAllNodesHaveLostOne) {
  Cluster cluster = healthy(3, 4);
  cluster.remember_ports();
  EXPECT_FALSE(verdict_on(cluster).choice->rails_apart) << "a healthy job does not ask";
  for (Node& node : cluster.nodes) node.port_on(2).state = PortState::down;
  const Verdict verdict = verdict_on(cluster);
  EXPECT_TRUE(verdict.choice->rails_apart);
  EXPECT_EQ(correction_lines(verdict, cluster.job.hosts, ExportWhen::needed, {.in_job = true}),
            Lines{"corrected: n[0-2]: 3 of 4 rails are left"});
}

TEST(LostRails, AnEchoThatIsOnlyLateShowsNothingOfThem) {
  Cluster cluster = healthy(2, 2, Fabric::roce);
  cluster.nodes[1].cable_on(1).resolves_in = 300ms;
  const Verdict verdict = verdict_on(cluster);
  EXPECT_EQ(digest(verdict), "ok");
  EXPECT_FALSE(verdict.choice->rails_apart);
}

TEST(LostRails, OldMarksAloneMakeNoNodeFaulty) {
  // Two of a node's three rails have marks and work. Its one round loses their pings, and there is no time for another.
  const simulator::Run run = run_check(draw_schedule(79140).cluster);
  EXPECT_EQ(run.enacted.at(0).outcome, Outcome::unknown);
}

TEST(LostRails, ADrainsReasonCountsThem) {
  Site site{3, rails_and_storage};
  site.job();
  const auto observed = [&] { return site.job().sightings.at(0).value.finding.observed; };
  for (int rail = 0; rail < 5; ++rail) site.machines[1].cable(label_of(rail)).dead = true;
  EXPECT_EQ(observed(), "no reply on 5 of 8 rails");
  for (int rail = 0; rail < 8; ++rail) site.machines[1].take_down(label_of(rail));
  EXPECT_THAT(observed(), testing::EndsWith(" on 8 of 8 rails"));
}

TEST(SiteRails, OutrankEveryGuess) {
  Site site{3, [](MadeMachine& machine) {
              rails_and_storage(machine);
              machine.add_management_nic();
              machine.config.rails = {"mlx5_10", "mlx5_11"};
            }};
  const Verdict verdict = site.job();
  EXPECT_EQ(digest(verdict), "warning warning:rails-unmatched[0-2]");
  EXPECT_EQ(value_of(verdict.nodes, 0)->usable, Hosts{"mlx5_10:1"});
  for (MadeMachine& machine : site.machines) machine.cable("mlx5_10:1").dead = true;
  EXPECT_EQ(site.job().outcome, Outcome::failed);
}

TEST(SiteRails, ThatMatchNothingRefuseAndDrainNothing) {
  Site site{3, rails_and_storage};
  site.job();
  for (MadeMachine& machine : site.machines) machine.config.rails = {"mlx4_0", "mlx4_1"};
  EXPECT_EQ(digest(site.health_check(0)), "warning warning:rails-unmatched[0]");
  EXPECT_EQ(rails_left(site.job(), 3), (std::vector{8, 8, 8}));
}

TEST(SiteRails, LetAPortThatHasPassedGoUnmissed) {
  Site site{3, rails_and_storage};
  site.job();
  for (MadeMachine& machine : site.machines) machine.config.rails = {"mlx5_0", "mlx5_1"};
  for (int rail = 2; rail < 8; ++rail) site.machines[1].remove(label_of(rail));
  EXPECT_EQ(digest(site.health_check(1)), "ok");
  EXPECT_EQ(digest(site.job()), "ok");
}

TEST(OwnRequest, RefusesOnlyAJobThatWouldGetFewerAndDrainsNothing) {
  Cluster cluster = healthy(3, 4);
  cluster.remember_ports();
  cluster.job.options.rails = 4;
  EXPECT_EQ(checked(cluster), "ok");
  cluster.nodes[1].cable_on(2).dead = true;
  const simulator::Run run = run_check(cluster);
  EXPECT_EQ(digest(run.enacted.at(0)), "failed error:too-few-rails[0-2] warning:port-unreachable[1]");
  EXPECT_TRUE(run.enacted[0].requeue->waits);
  EXPECT_EQ(run.enacted[0].requeue->keeper, 1);
  EXPECT_EQ(run.scheduler.job.queued.excluded.size(), 0);
  EXPECT_EQ(run.scheduler.follower->priority, 0);
  EXPECT_TRUE(would_repair_help(run.enacted[0]));
  cluster.job.options.rails = 3;
  EXPECT_EQ(verdict_on(cluster).outcome, Outcome::corrected);
  cluster.nodes[1].cable_on(2).dead = false;
  cluster.job.options.rails = 5;
  EXPECT_FALSE(would_repair_help(verdict_on(cluster)));
}

// So many that most rounds lose some pair, although every address gets a second attempt.
TEST(SeenTwice, LossesOfDifferentPairsDoNotConfirmEachOther) {
  const ResolutionScore score = check_with_failing_resolutions(1, 40, 100, 0.02);
  EXPECT_GT(score.retested, 5);
  EXPECT_EQ(score.lost_jobs, 0);
  EXPECT_EQ(score.lost_rails, 0);
}

TEST(OwnFault, APortThatCannotSendEndsTheCheckSoonWithItsCause) {
  Cluster cluster = healthy(4, 2);
  cluster.nodes[2].cable_on(1).refuses_sends = true;
  const simulator::Run run = run_check(cluster);
  EXPECT_EQ(run.enacted.at(0).outcome, Outcome::unknown);
  EXPECT_THAT(first_finding(run.enacted[0]).message, testing::HasSubstr("ibv_post_send: Invalid argument"));
  EXPECT_LT(run.last_answer(), 6s);
}

TEST(OwnFault, APortThatCannotSendRefusesNoJobBesideALostRail) {
  Cluster cluster = healthy(4, 2);
  cluster.nodes[2].cable_on(0).refuses_sends = true;
  cluster.nodes[1].cable_on(1).dead = true;
  EXPECT_EQ(run_check(cluster).enacted.at(0).outcome, Outcome::unknown);
}

TEST(OtherWays, AnAddressOrAConnectionThatWorksIsFoundOnceAndRemembered) {
  for (const bool on_vlan : {true, false}) {
    Site site{3, [&](MadeMachine& machine) {
                Port& port = machine.add_roce({0}, 0);
                if (on_vlan) port.gids.push_back({5, GidKind::roce_v2_ipv4, "", "vlan"});
                if (on_vlan) machine.cables.back().only_address = 1;
                machine.cables.back().drops_datagrams = !on_vlan;
              }};
    const Verdict first = site.job({0, 1});
    EXPECT_EQ(digest(first), "ok");
    EXPECT_EQ(first.choice->fabric, Fabric::roce);
    EXPECT_EQ(site.run_job({0, 1}).rounds, std::vector{Purpose::probe});
    EXPECT_EQ(digest(site.job()), "ok") << "with a node that remembers nothing";
  }
}

Cluster in_traffic_class(int nodes) {
  Cluster cluster = healthy(nodes, 2, Fabric::roce);
  cluster.remember_ports();
  for (Node& node : cluster.nodes) node.profile.paths = {{{.traffic_class = 104}, "NCCL_IB_TC=104"}};
  return cluster;
}

TEST(Paths, OneThatWorksCostsOneRound) {
  const simulator::Run run = run_check(in_traffic_class(3));
  EXPECT_EQ(run.rounds, (std::vector{Purpose::probe, Purpose::path}));
  EXPECT_EQ(digest(run.enacted.at(0)), "ok");
}

TEST(Paths, OneThatIsSilentOnOnePortIsNamedAndAccusesNobody) {
  for (const int nodes : {2, 30}) {
    Cluster cluster = in_traffic_class(nodes);
    cluster.nodes[1].cable_on(1).dropped_class = 104;
    const simulator::Run run = run_check(cluster);
    const Verdict& verdict = run.enacted.at(0);
    EXPECT_TRUE(checks::path_silent.nodes_in(verdict.findings).has(1));
    EXPECT_TRUE(verdict.choice->paths.at(0).silent);
    EXPECT_TRUE(verdict.verified() && verdict.sightings.empty() && run.scheduler.calls.empty());
    EXPECT_EQ(rails_left(verdict, nodes), std::vector(nodes, 2));
  }
}

TEST(Paths, APortThatIsDeadOnEveryPathSpeaksAgainstNone) {
  Cluster cluster = in_traffic_class(12);
  cluster.nodes[4].cable_on(0).dead = true;
  EXPECT_EQ(checked(cluster), "corrected warning:port-unreachable[4]");
  cluster.job.stored = verdict_on(in_traffic_class(12)).choice;
  cluster.job.stored->paths.clear();
  for (Node& node : cluster.nodes) node.profile.has_stored_result = true;
  const simulator::Run run = run_check(cluster);
  EXPECT_EQ(run.rounds, (std::vector{Purpose::recall, Purpose::path, Purpose::path, Purpose::settle}));
  EXPECT_EQ(digest(run.enacted.at(0)), "ok");
}

}  // namespace
}  // namespace fabric_check::simulator
