// What `full` and a sweep name under load: on simulated nodes, on made-up figures and on recorded ones.
#include <gmock/gmock-matchers.h>

#include "core/base/codec.hpp"
#include "core/base/system/files.hpp"
#include "core/decide/load/load_review.hpp"
#include "core/decide/topology.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

Cluster under_load(int nodes, int rails = 1, bool is_brief = false) {
  Cluster cluster = make_cluster(nodes, rails);
  cluster.job.options = {.full = true, .is_brief = is_brief};
  return cluster;
}

TEST(Figures, FullMeasuresEveryPairAndEachCardByItself) {
  Cluster cluster = under_load(5, 2);
  cluster.shuffle_cables();
  cluster.nodes[1].cable_on(0).speed = {4, 170};
  const Verdict even = verdict_on(cluster);
  EXPECT_EQ(digest(even), "ok note:rails-apart[0-4]");
  EXPECT_EQ(even.figures.size(), 5U * 5 * 2);
  EXPECT_EQ(even.measured.size(), 5U * 2);
  cluster.nodes[3].cable_on(1).speed = {50, 190};
  EXPECT_EQ(checked(cluster), "warning warning:latency-outlier[3] note:rails-apart[0-4]");
}

TEST(Figures, EachFaultIsPutDownToItsPortAndGetsOneFinding) {
  const std::vector<std::pair<std::string, std::function<void(Cable&)>>> faults{
      {"bandwidth-outlier", [](Cable& cable) { cable.speed.gbps *= 0.5; }},
      {"bandwidth-outlier", [](Cable& cable) { cable.speed.gbps *= 0.7; }},
      {"bandwidth-outlier", [](Cable& cable) { cable.speed.gbps = 0; }},
      {"card-slow", [](Cable& cable) { cable.card_gbps *= 0.7; }},
      {"flows-lost", [](Cable& cable) { cable.speed = {.latency_us = 2, .gbps = 100, .lost_flows = 4}; }},
      {"packets-lost", [](Cable& cable) { cable.speed = {.latency_us = 2, .gbps = 20, .lost_datagrams = 10}; }}};
  for (const auto& [nodes, is_brief] : {std::pair{3, false}, {4, true}, {7, false}, {13, true}}) {
    EXPECT_EQ(checked(under_load(nodes, 1, is_brief)), "ok");
    for (const auto& [code, stage] : faults) {
      Cluster cluster = under_load(nodes, 1, is_brief);
      stage(cluster.nodes[2].cable_on(0));
      EXPECT_EQ(checked(cluster), "warning warning:" + code + "[2]") << nodes;
    }
  }
}

TEST(Figures, TwoLossyPortsOfOneRailAreBothNamed) {
  Cluster cluster = under_load(8);
  cluster.nodes[2].cable_on(0).speed.lost_flows = cluster.nodes[5].cable_on(0).speed.lost_flows = 4;
  EXPECT_EQ(checked(cluster), "warning warning:flows-lost[2,5]");
}

TEST(Figures, ANodeThatWasOnlyBusyIsMeasuredAgain) {
  Cluster cluster = under_load(4);
  cluster.nodes[3].cable_on(0).busy_measurements = 6;
  EXPECT_EQ(checked(cluster), "ok");
  cluster.nodes[3].cable_on(0).busy_measurements = 10;
  EXPECT_EQ(checked(cluster), "warning warning:bandwidth-outlier[3]");
}

TEST(Figures, OfTwoNodesNeitherIsAnOutlier) {
  Cluster cluster = under_load(2);
  cluster.nodes[1].cable_on(0).speed = {50, 20};
  EXPECT_EQ(checked(cluster), "ok");
}

TEST(Figures, ACardIsComparedOnlyWithItsOwnModel) {
  Cluster cluster = under_load(6);
  for (const int older : {4, 5}) {
    cluster.nodes[older].port_on(0).model = "older";
    cluster.nodes[older].cable_on(0).card_gbps = 100;
  }
  EXPECT_EQ(checked(cluster), "ok");
}

// Healthy nodes with these details, each of which meets all others twice.
class Review : public testing::Test {
 protected:
  void set_up(int nodes, int rails) {
    hosts = expand_hosts("n[1-" + std::to_string(nodes) + "]").value();
    ports.assign(nodes, {});
    figures.clear();
    for (int rank = 0; rank < nodes; ++rank) {
      for (int rail = 0; rail < rails; ++rail)
        ports[rank].push_back(
            {.label = "mlx5_" + std::to_string(rail) + ":1", .rail = rail, .model = "card", .rate_gbps = 400});
    }
    for (int round = 0; round < 2 * full_rounds(nodes); ++round) {
      const Topology pairs{{.purpose = Purpose::measure, .nodes = RankSet::all(nodes), .pairing = round}, 0};
      for (int rank = 0; rank < nodes; ++rank) {
        for (const int other : pairs.targets(rank))
          figures.push_back({rank, other, 0, 2, 390, 0, round, true, 32, 0, 1024, 0});
      }
    }
  }

  void cable(const std::function<int(int rank, int rail)>& leaf_of) {
    for (int rank = 0; rank < std::ssize(ports); ++rank) {
      for (PortDetail& port : ports[rank]) {
        const std::string leaf = std::to_string(leaf_of(rank, port.rail));
        port.far_end = {"leaf" + leaf, leaf, rank + 1};
      }
    }
  }

  [[nodiscard]] LoadReview review() const {
    Grouped<std::vector<PortDetail>> details;
    for (int rank = 0; rank < std::ssize(ports); ++rank) add_to(details, ports[rank], RankSet::of(rank));
    return review_load(hosts, figures, details);
  }

  [[nodiscard]] std::string named() const {
    return digest({.outcome = Outcome::ok, .findings = review().findings}).substr(2);
  }

  Hosts hosts;
  std::vector<std::vector<PortDetail>> ports;
  std::vector<PairFigure> figures;
};

TEST_F(Review, ABadUplinkNamesNoPort) {
  for (const int nodes : {4, 12}) {
    set_up(nodes, 1);
    EXPECT_EQ(named(), "");
    for (PairFigure& figure : figures) figure.lost_flows = (figure.from < 2) == (figure.to < 2) ? 0 : 4;
    EXPECT_EQ(named(), " warning:uplink-suspect[0-" + std::to_string(nodes - 1) + "]");
  }
}

TEST_F(Review, ASweepOfAnOversubscribedFabricNamesOnlyTheSlowPort) {
  for (const int nodes : {15, 16}) {
    set_up(nodes, 1);
    figures.clear();
    for (int round = 0; round < brief_rounds + review().further_pairings; ++round) {
      const Topology pairs{
          {.purpose = Purpose::measure, .nodes = RankSet::all(nodes), .pairing = round, .is_brief = true}, 0};
      for (int rank = 0; rank < nodes; ++rank) {
        for (const int other : pairs.targets(rank)) {
          const bool is_slowed = std::abs(rank - other) > 2 || rank == 1 || other == 1;
          figures.push_back({rank, other, 0, 2, is_slowed ? 195.0 : 390.0, 0, round, true, 32, 0, 1024, 0});
        }
      }
    }
    EXPECT_EQ(named(), " warning:bandwidth-outlier[1]") << nodes;
  }
}

TEST_F(Review, ALossThatIsSeenOnceIsOnlyMeasuredAgain) {
  set_up(4, 1);
  EXPECT_EQ(review().further_pairings, 0);
  figures[0].lost_datagrams = 50;
  EXPECT_EQ(named(), "");
  EXPECT_GT(review().further_pairings, 0);
}

TEST_F(Review, APortThatIsSlowOnlyToReceiveIsNamed) {
  set_up(4, 1);
  for (PairFigure& figure : figures) figure.gbps = figure.to == 1 ? 200 : 390;
  EXPECT_EQ(named(), " warning:bandwidth-outlier[1]");
}

TEST_F(Review, AFigureThatTheProcessorLimitedSpeaksAgainstNobody) {
  set_up(4, 1);
  for (PairFigure& figure : figures) {
    if (figure.from == 1) figure.gbps = 100, figure.is_steady = false;
  }
  EXPECT_EQ(named(), "");
  EXPECT_FALSE(review().ports.at(1).pairs_compared);
  EXPECT_TRUE(review().ports.at(0).pairs_compared);
}

TEST_F(Review, ACardAloneIsComparedWithItsPastAndItsSiblings) {
  const auto loop_back = [&](int rail, double gbps) { figures.push_back({0, 0, rail, 1, gbps, rail, 0, true}); };
  set_up(1, 1);
  loop_back(0, 250);
  EXPECT_EQ(review().further_loopbacks, 0);
  ports[0][0].earlier_loopback_gbps = 390;
  EXPECT_EQ(named(), "");
  EXPECT_GT(review().further_loopbacks, 0);
  loop_back(0, 250);
  EXPECT_EQ(review().findings.at(0).value.message, "mlx5_0:1 writes to itself at 250 Gb/s; it has reached 390 Gb/s");

  set_up(1, 4);
  for (int count = 0; count < 8; ++count) loop_back(count % 4, count % 4 == 2 ? 200 : 390);
  EXPECT_EQ(review().findings.at(0).value.port, "mlx5_2:1");
  ports[0][2].slot = "narrower";
  EXPECT_EQ(named(), "");
}

TEST_F(Review, TheOddFirmwareOrQueueSettingIsNamedAndAnEvenSplitIsNot) {
  set_up(4, 2);
  for (auto& node : ports) {
    for (PortDetail& port : node) port.firmware = "28.41", port.queues = {"priority 3", "26 to 3"};
  }
  EXPECT_EQ(named(), "");
  ports[1][0].firmware = "28.39";
  ports[2][1].queues.flow_control = "no priority";
  ports[3][1].queues.dscp = "none";
  EXPECT_EQ(named(), " warning:flow-control-differs[2] warning:dscp-differs[3] warning:firmware-differs[1]");
  for (const int rank : {0, 1}) {
    for (PortDetail& port : ports[rank]) port.firmware = "28.39";
  }
  EXPECT_THAT(named(), testing::Not(testing::HasSubstr("firmware")));
}

TEST_F(Review, FabricsThatAreCabledAsTheyWereMeantGetNoFinding) {
  const std::vector<std::function<int(int, int)>> plans{
      [](int rank, int rail) { return rank / 4 * 4 + rail; },      // Rail-optimised.
      [](int rank, int /*rail*/) { return rank / 4; },             // One leaf for a rack.
      [](int rank, int rail) { return (rank + rail) % 4; },        // In turn.
      [](int rank, int rail) { return rank / 6 * 2 + rail % 2; },  // Two leaves for a rack.
      [](int rank, int rail) { return (rank * 4 + rail) / 18; },   // Each leaf is filled before the next.
      [](int rank, int rail) { return (rank * 7 + rail * 5) % 11; }};
  for (std::size_t plan = 0; plan < plans.size(); ++plan) {
    for (const int nodes : {3, 4, 5, 9, 16}) {
      set_up(nodes, 4);
      cable(plans[plan]);
      EXPECT_EQ(named(), "") << "plan " << plan << " on " << nodes;
    }
  }
}

TEST_F(Review, SwappedCablesAreNamedWithinANodeAndBetweenTwo) {
  set_up(8, 4);
  const auto swapped = [&](int rank, int rail, int other_rank, int other_rail) {
    cable([](int node, int own_rail) { return node / 4 * 4 + own_rail; });
    std::swap(ports[rank][rail].far_end, ports[other_rank][other_rail].far_end);
    return review().findings;
  };
  EXPECT_EQ(swapped(1, 0, 1, 2).at(0).value.message,
            "the cables of mlx5_0:1 (leaf2 port 2) and mlx5_2:1 (leaf0 port 2) are swapped");
  EXPECT_EQ(named(), " warning:cables-swapped[1]");
  EXPECT_EQ(swapped(1, 0, 6, 0).at(0).value.message,
            "the cable of mlx5_0:1 (leaf4 port 7) is swapped with that of mlx5_0:1 (leaf0 port 2) on n7");
  EXPECT_EQ(named(), " warning:cables-swapped[1,6]");
  EXPECT_TRUE(swapped(1, 0, 2, 0).empty());
}

// docs/lab.md says how they were recorded.
struct Sample {
  std::string name;
  std::string named;
  std::vector<PairFigure> figures;
  std::vector<MeasuredPort> measured;
  FABRIC_CHECK_FIELDS(Sample, name, named, figures, measured);
};

TEST_F(Review, RecordedSweepsNameTheirFaultAndNobodyElse) {
  const std::string text = read_file(SOURCE_DIR "/tests/data/sweeps.jsonl", 1 << 20).value();
  ASSERT_GE(split(text, '\n').size(), 9U);
  for (const std::string_view line : split(text, '\n')) {
    const Sample sample = decode_versioned<Sample>(line, 1).value();
    set_up(4, 0);
    figures = sample.figures;
    for (const MeasuredPort& port : sample.measured) ports.at(port.rank).push_back(port.detail);
    EXPECT_EQ(trim(named()), sample.named) << sample.name;
  }
}

}  // namespace
}  // namespace fabric_check::simulator
