// What `survey` makes of the nodes' answers, and what `doctor --all` makes of theirs.
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/checks/itself/itself.hpp"
#include "core/decide/decision.hpp"
#include "core/site/examination_output.hpp"
#include "core/site/settings_text.hpp"
#include "core/store/config_file.hpp"

namespace fabric_check {
namespace {

using testing::HasSubstr;
using testing::Not;

NodeShape with_rails(const std::vector<int>& devices, Fabric fabric = Fabric::ib) {
  NodeShape shape{devices.empty() ? Fabric::tcp : fabric};
  for (const int device : devices)
    shape.rails.push_back({.label = "mlx5_" + std::to_string(device) + ":1", .make = "cx7", .rate_gbps = 400});
  return shape;
}

NodeShape with_spare(NodeShape shape, const std::string& label, PortState state) {
  shape.others.push_back({.label = label, .make = "cx7", .state = state, .why = "a narrower network"});
  return shape;
}

Verdict all_pass(const NodeShape& shape) {
  Verdict verdict{.outcome = Outcome::ok, .choice = Choice{.fabric = shape.fabric}};
  Settlement node;
  for (const SurveyedPort& rail : shape.rails) {
    const std::size_t colon = rail.label.rfind(':');
    node.ports.push_back({.device = rail.label.substr(0, colon),
                          .number = parse_integer<int>(rail.label.substr(colon + 1)).value(),
                          .state = rail.state,
                          .rail = static_cast<int>(node.ports.size())});
  }
  verdict.nodes = {{node, RankSet::of(0)}};
  return verdict;
}

class Surveying : public testing::Test {
 public:
  void add(const std::string& hosts, const NodeShape& shape, const std::string& slurm_kind = "") {
    const Hosts names = expand_hosts(hosts).value();
    for (const std::string& name : names) nodes.push_back({name, slurm_kind, shape});
  }

  [[nodiscard]] Survey surveyed() const {
    const NodeGroups sorted = group_nodes(nodes);
    Survey survey{.left_out = sorted.left_out};
    for (const NodeGroup& group : sorted.groups)
      survey.proposals.push_back(propose_settings(group, [&](const Hosts& /*some*/) { return check(group.shape); }));
    return survey;
  }

  [[nodiscard]] std::string file() const { return join(settings_file(surveyed()), "\n"); }

  // "ib 8", or "-" if the file says nothing of the node.
  [[nodiscard]] std::string settings_of(const std::string& node) const {
    const Config config = parse_config(file(), "survey", node).value();
    EXPECT_EQ(config.mode, Mode::observe);
    if (!config.expect) return "-";
    EXPECT_EQ(config.expect->ports, 1);
    return std::string{name_of(config.expect->fabric.value())} + " " + std::to_string(config.rails.size());
  }

  std::vector<SurveyedNode> nodes;
  std::function<Verdict(const NodeShape&)> check = all_pass;
  NodeShape eight = with_rails({0, 1, 2, 3, 4, 5, 6, 7});
  NodeShape seven = with_rails({0, 1, 2, 3, 4, 5, 6});
};

TEST_F(Surveying, EachShapeGetsATableThoughOneHasSomeOfTheOthersCards) {
  add("gpu[1-4]", eight);
  add("cpu[1-3]", with_rails({0}));
  add("web[1-2]", with_rails({}), "web");
  EXPECT_EQ(settings_of("gpu2") + settings_of("cpu3") + settings_of("web1"), "ib 8ib 1tcp 0");
  EXPECT_THAT(file(), Not(HasSubstr("Odd")));
}

TEST_F(Surveying, AStorageCardWithARailsNameIsNoLostRail) {
  add("a[1-3]", with_rails({0, 1}));
  EXPECT_THAT(file(), Not(HasSubstr("If jobs span")));
  add("b[1-2]", with_spare(with_rails({0}), "mlx5_1:1", PortState::active));
  EXPECT_EQ(settings_of("b1"), "ib 1");
  EXPECT_THAT(file(), HasSubstr("If jobs span these nodes and another group"));
}

TEST_F(Surveying, NodesThatLackARailAreOddEvenIfTheyComeFirstOrAreMore) {
  add("n[1-3]", seven);
  add("n[4-5]", eight);
  EXPECT_EQ(settings_of("n1"), "ib 8");
  EXPECT_THAT(file(), HasSubstr("Odd: n[1-3]: mlx5_7:1 is missing"));
}

TEST_F(Surveying, OfTwoNodesTheWholeOneIsTheNorm) {
  add("n1", with_spare(with_rails({0}), "mlx5_1:1", PortState::down));
  add("n2", with_rails({0, 1}));
  EXPECT_EQ(settings_of("n1"), "ib 2");
  EXPECT_THAT(file(), HasSubstr("Odd: n1: mlx5_1:1 is not Active"));
}

TEST_F(Surveying, OneNodeWithMoreRailsIsNoNorm) {
  add("n1", eight);
  add("n[2-3]", seven);
  EXPECT_EQ(settings_of("n1") + settings_of("n2"), "-ib 7");
  EXPECT_THAT(file(), HasSubstr("Odd, and in no group: n1: has 8 ib rails"));
}

TEST_F(Surveying, WhatSlurmTellsApartIsNotDamaged) {
  add("n[1-4]", eight, "a");
  add("n[5-6]", seven, "b");
  EXPECT_EQ(settings_of("n5"), "ib 7");
}

TEST_F(Surveying, NoNameSelectsAStoragePortAndNoNodeWithoutCardsIsDrained) {
  add("n[1-8]", with_spare(with_rails({0, 2, 3, 4}), "mlx5_1:1", PortState::active));
  add("n9", with_spare(with_rails({1, 2, 3}), "mlx5_0:1", PortState::active));
  add("n10", with_rails({}));
  EXPECT_EQ(settings_of("n1") + settings_of("n9") + settings_of("n10"), "ib 4--");
  EXPECT_THAT(file(), HasSubstr("n9: has 3 ib rails, where n1 has 4"));
}

TEST_F(Surveying, ASlowNodeIsOddAndItsRateIsNotOffered) {
  add("n[1-2]", eight);
  eight.rails[1].rate_gbps = 200;
  add("n0", eight);
  EXPECT_THAT(file(), HasSubstr("Odd: n0: mlx5_1:1 is at 200 Gb/s, and not 400"));
  EXPECT_THAT(file(), HasSubstr("one lost rail drains it.\n# expect.ports = 8\n"));
  EXPECT_THAT(file(), HasSubstr("# expect.min_rate_gbps = 400"));
}

TEST_F(Surveying, AnOutageIsNotWrittenDown) {
  add("a[1-3]", with_spare(with_rails({}), "mlx5_0:1", PortState::down), "a");
  for (SurveyedPort& rail : eight.rails) rail.state = PortState::init;
  add("b[1-3]", eight, "b");
  EXPECT_EQ(settings_of("a1") + settings_of("b1"), "--");
}

TEST_F(Surveying, WhatIsLeftToBrokenNodesIsNotWrittenDown) {
  add("n[1-6]", with_rails({0}));
  add("n[7-8]", with_rails({}));
  add("roce[1-3]", with_spare(with_rails({1}, Fabric::roce), "mlx5_0:1", PortState::down), "a");
  NodeShape on_storage = with_rails({9});
  for (const char* rail : {"mlx5_0:1", "mlx5_1:1"}) on_storage = with_spare(on_storage, rail, PortState::down);
  add("storage[1-3]", on_storage, "b");
  EXPECT_EQ(settings_of("n1") + settings_of("n7") + settings_of("roce1") + settings_of("storage1"), "ib 1---");
  EXPECT_THAT(file(), HasSubstr("Odd, and in no group: n[7-8]"));
}

TEST_F(Surveying, EthernetIsNamedOnlyOncePingsHavePassed) {
  add("a[1-2]", with_rails({0}, Fabric::roce));
  add("b[1-2]", with_rails({1}));
  EXPECT_EQ(settings_of("a1") + settings_of("b1"), "roce 1ib 1");
  check = [](const NodeShape& /*shape*/) { return undecided(incomplete_check("no adapter"), RankSet::all(2)); };
  EXPECT_EQ(settings_of("a1") + settings_of("b1"), "-ib 1");
}

TEST_F(Surveying, ARailThatIsSilentOnAllNodesIsLeftOutAndNamed) {
  add("n[1-3]", eight);
  check = [](const NodeShape& shape) {
    Verdict verdict = all_pass(shape);
    verdict.choice->silent_rails = {2};
    return verdict;
  };
  EXPECT_EQ(settings_of("n1"), "ib 7");
  EXPECT_THAT(file(), HasSubstr("No ping passed on mlx5_2:1"));
  EXPECT_THAT(survey_warnings(surveyed()), testing::ElementsAre(HasSubstr("No ping passed on mlx5_2:1")));

  nodes.pop_back();
  EXPECT_EQ(settings_of("n1"), "-") << "one of two nodes may have a dead port";
  EXPECT_THAT(survey_warnings(surveyed()), testing::ElementsAre(HasSubstr("one of the two may be faulty")));
}

TEST_F(Surveying, ACardWithTwoPortsIsNamedByPortAndADevicesTextStaysText) {
  NodeShape shape = with_spare(with_rails({0}), "mlx5_0:2", PortState::active);
  shape.others.push_back({.label = "x\nmode = \"off\"\n:1", .why = "\n[findings]"});
  shape.rails.push_back({.label = R"(a"]\:1)"});
  add("n[1-2]", shape);
  EXPECT_EQ(parse_config(file(), "survey", "n1").value().rails, (Hosts{"mlx5_0:1", R"(a"]\)"}));
}

TEST(Examining, APluginIsComparedWithinItsArchitectureAndAStaleNodeHasItsOwnRow) {
  constexpr std::int64_t now = 100'000;
  const auto node = [](const char* name, const char* architecture, const char* plugin, std::int64_t age) {
    return ExaminedNode{name, Installation{"1", "defaults", "prolog", plugin, architecture, now - age}};
  };
  const Examination examination =
      compare_installations({node("n1", "x86", "a", 5), node("n2", "x86", "a", 120), node("n3", "x86", "a", 7200),
                             node("n4", "x86", "b", 5), node("n5", "arm", "c", 5)});
  EXPECT_EQ(examination.problems(), 1);
  EXPECT_EQ(examination.nodes[3].differs, Hosts{"plugin"});
  const std::string table = join(installation_table(examination, now), "\n");
  EXPECT_THAT(table, HasSubstr("5s to 2m ago  n[1-2]"));
  EXPECT_THAT(table, HasSubstr("2h ago        n3"));
}

}  // namespace
}  // namespace fabric_check
