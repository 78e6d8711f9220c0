// What many nodes have in common, from their health checks to `status` and `notify`.
#include "tests/unit/hooks/checked_cluster.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check::simulator {
namespace {

using testing::ElementsAre;

TEST(Incidents, ARailLostOnTwoThousandNodesIsOneRowOneNoticeAndOneWriteForEachNode) {
  CheckedCluster cluster{2000, 4};
  EXPECT_EQ(cluster.rows(), Lines{});
  cluster.take_down(0, 2000, 3);
  cluster.check_all();
  EXPECT_EQ(
      cluster.rows(),
      Lines{"incident n[0-1999] link-down: rail 3 is down on 2000 of 2000 nodes; likely cause: a switch of that rail"});
  EXPECT_FALSE(cluster.status().is_healthy());
  EXPECT_EQ(cluster.notices(), Lines{"incident n[0-1999]"});
  EXPECT_EQ(cluster.writes(), 2001);
  EXPECT_EQ(cluster.slurm.tables_fetched(), 1);

  cluster.check_all();
  EXPECT_EQ(cluster.writes(), 0);
  EXPECT_EQ(cluster.notices(), Lines{});

  cluster.repair();
  cluster.check_all();
  EXPECT_EQ(cluster.notices(), Lines{"incident-end n[0-1999]"});
  EXPECT_THAT(cluster.rows(), ElementsAre(HasSubstr("degraded n[0-1999] link-down: its link is back")));
}

TEST(Incidents, OneOrTwoNodesHaveNoticesOfTheirOwn) {
  CheckedCluster cluster{100, 2};
  cluster.take_down(10, 2, 1);
  cluster.check_all();
  EXPECT_EQ(cluster.notices(), (Lines{"degraded n10", "degraded n11"}));
  EXPECT_EQ(cluster.rows(), Lines{"degraded n[10-11] link-down: no traffic has passed on it since"});

  // A day later the same on another node is chance.
  cluster.take_down(50, 1, 1);
  cluster.check_all(86400);
  EXPECT_EQ(cluster.notices(), Lines{"degraded n50"});
  EXPECT_TRUE(cluster.status().incidents.empty());
}

TEST(Incidents, ALinkThatIsPulledUnderMaintenanceStaysOutOfTheJournal) {
  CheckedCluster cluster{4, 2};
  cluster.slurm.node("n0").under_maintenance = true;
  cluster.take_down(0, 2, 1);
  cluster.check_all();
  EXPECT_EQ(cluster.memories[0].journal, Marks{});
  EXPECT_THAT(cluster.memories[1].journal, ElementsAre(testing::Field(&Mark::code, "link-down")));
}

TEST(Incidents, EachDeadLeafIsNamedAndToldOfOnce) {
  CheckedCluster cluster{200, 2};
  cluster.slurm.tree = {{"leaf1", "n[0-7]"}, {"leaf2", "n[8-15]"}, {"leaf3", "n[16-199]"}};
  cluster.take_down(0, 8, 1);
  cluster.check_all();
  cluster.take_down(8, 8, 1);
  cluster.check_all(86400);
  EXPECT_THAT(cluster.rows(),
              ElementsAre(HasSubstr("8 of 200 nodes; likely cause: switch leaf1"), HasSubstr("switch leaf2")));
  EXPECT_EQ(cluster.notices(), (Lines{"incident n[0-7]", "incident n[8-15]"}));
}

TEST(Incidents, ANodeThatHasLostMoreThanTheOthersHasARowOfItsOwn) {
  CheckedCluster cluster{20, 2};
  cluster.take_down(5, 1, 0);
  cluster.take_down(0, 20, 1);
  cluster.check_all();
  EXPECT_THAT(cluster.rows(), ElementsAre(StartsWith("incident n[0-19]"), StartsWith("drained n5 ")));
}

TEST(Incidents, NodesThatJoinLaterAreNotToldOf) {
  CheckedCluster cluster{20, 2};
  cluster.take_down(0, 4, 0);
  cluster.check_all();
  cluster.take_down(4, 16, 0);
  cluster.check_all(7200);
  EXPECT_EQ(cluster.notices(), Lines{"incident n[0-3]"});
  EXPECT_THAT(cluster.rows(), ElementsAre(HasSubstr("rail 0 is down on 20 of 20 nodes")));
}

TEST(Incidents, NoSubnetManagerIsOneIncidentOnAllRails) {
  CheckedCluster cluster{10, 4};
  for (MadeMachine& machine : cluster.machines) {
    for (Port& port : machine.inventory.ports) port.state = PortState::init;
  }
  cluster.check_all();
  EXPECT_EQ(cluster.rows(), Lines{"incident n[0-9] port-init: every rail is waiting for a subnet manager on 10 of 10 "
                                  "nodes; likely cause: the subnet manager"});
  cluster.repair();
  cluster.check_all();
  EXPECT_EQ(cluster.notices(), (Lines{"incident n[0-9]", "incident-end n[0-9]"}));
  EXPECT_TRUE(std::ranges::all_of(cluster.slurm.pool, &std::string::empty, &PoolNode::comment));
}

TEST(Incidents, ASpentBudgetIsToldOfOnceForEachTimeThatItIsSpent) {
  CheckedCluster cluster{10, 1};
  for (int time = 0; time < 2; ++time) {
    cluster.take_down(2, 2, 0);
    cluster.check_all(86400);
    cluster.check_all();
    EXPECT_EQ(cluster.notices(), (Lines{"drain n2", "budget n3"}));
    cluster.repair();
    for (int check = 0; check < 3; ++check) cluster.check_all();
    EXPECT_EQ(cluster.notices(), Lines{"resume n2"});
  }
}

TEST(Incidents, NeitherMaintenanceNorAnOverwrittenClaimEndsOrRepeatsOne) {
  CheckedCluster cluster{4, 2};
  cluster.take_down(0, 4, 1);
  cluster.check_all();
  EXPECT_EQ(cluster.notices(), Lines{"incident n[0-3]"});
  for (PoolNode& node : cluster.slurm.pool) node.under_maintenance = true;
  cluster.check_all();
  for (PoolNode& node : cluster.slurm.pool) node.under_maintenance = false;
  cluster.slurm.pool[0].comment = "rack 7";
  cluster.check_all();
  EXPECT_EQ(cluster.notices(), Lines{});
  cluster.slurm.pool[0].comment = "rack 8";
  cluster.repair();
  cluster.check_all();
  EXPECT_EQ(cluster.notices(), Lines{"incident-end n[0-3]"});
}

TEST(Incidents, OfTwoNodesThatClaimOneTogetherOnlyOneTells) {
  CheckedCluster cluster{4, 2};
  cluster.config.notify.clear();
  cluster.take_down(0, 4, 1);
  cluster.check_all();
  // The second has read the keeper's Comment when the first writes it, and writes while the first waits.
  const std::string unclaimed = cluster.slurm.pool[0].comment;
  const Duty first = cluster.duty_of(1);
  bool has_written = false;
  dynamic_cast<Scheduler&>(*first.controller).meanwhile = [&](std::string_view call) {
    if (!std::exchange(has_written, call == "node comment")) return;
    cluster.slurm.pool[0].comment = unclaimed;
    tell_site(cluster.duty_of(2), {});
  };
  tell_site(first, {});
  EXPECT_EQ(cluster.notices(), Lines{"incident n[0-3]"});
}

TEST(Incidents, WithNoAnswerFromTheControllerANodeStillTellsOfItsOwnRail) {
  CheckedCluster cluster{4, 2};
  const Duty duty = cluster.duty_of(1);
  dynamic_cast<Scheduler&>(*duty.controller).exit = Time{};
  tell_site(duty, {{NoticeKind::degraded, "n1"}});
  EXPECT_EQ(cluster.notices(), Lines{"degraded n1"});
}

}  // namespace
}  // namespace fabric_check::simulator
