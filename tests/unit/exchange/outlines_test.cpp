// Jobs in which each node needs its own correction.
#include "core/exchange/outlines.hpp"

#include <gmock/gmock-matchers.h>

#include <nlohmann/json.hpp>

#include "core/report/corrections.hpp"
#include "core/report/json.hpp"
#include "core/report/tables.hpp"
#include "core/report/text.hpp"
#include "core/stacks/launchers.hpp"
#include "tests/unit/decide/checked.hpp"

namespace fabric_check::simulator {
namespace {

Cluster cabled_apart(int nodes) {
  Cluster cluster = make_cluster(nodes, 8);
  cluster.shuffle_cables();
  cluster.remember_ports();
  cluster.nodes[nodes - 1].cable_on(3).dead = true;
  return cluster;
}

TEST(Outlines, EachNodeEndsWithWhatAWholeVerdictWouldGiveIt) {
  Cluster cluster = cabled_apart(80);
  const simulator::Run run = run_check(cluster);
  cluster.job.options.verbose = true;
  const Verdict whole = verdict_on(cluster);
  EXPECT_FALSE(has_outlines(whole.nodes));
  EXPECT_TRUE(has_outlines(run.enacted.at(0).nodes));
  EXPECT_LT(run.enacted.at(0).nodes.size(), whole.nodes.size() / 2);
  EXPECT_EQ(digest(run.enacted.at(0)), digest(whole));
  EXPECT_FALSE(value_of(run.enacted.at(0).nodes, 0)->outlined);
  for (int rank = 0; rank < cluster.job.size(); ++rank)
    EXPECT_EQ(*value_of(run.nodes[rank].verdict.value().nodes, rank), *value_of(whole.nodes, rank)) << rank;
}

Grouped<Settlement> fifty_nodes() {
  Grouped<Settlement> nodes;
  for (int rank = 0; rank < 50; ++rank) {
    const std::string own = "mlx5_" + std::to_string(rank);
    add_to(nodes,
           {.changes = {{"UCX_NET_DEVICES", "mlx5_99:1", own, "leaves out what " + own + " lacks"},
                        {"FI_PROVIDER", std::nullopt, "tcp", "the others are broken"}}},
           RankSet::of(rank));
  }
  return nodes;
}

TEST(Outlines, AScriptGetsWhatItWouldFromAllSettlements) {
  const auto values = [](const Grouped<Settlement>& nodes) {
    std::map<std::string, std::optional<std::string>> found;
    for (const Change& change : changes_for_script(nodes)) found[change.name] = change.value;
    return found;
  };
  Grouped<Settlement> nodes = fifty_nodes();
  EXPECT_EQ(values(with_outlines(nodes)), values(nodes));
  EXPECT_EQ(values(nodes).at("FI_PROVIDER"), "tcp");
  nodes.back().value.changes.back().value = "verbs";
  EXPECT_EQ(values(with_outlines(nodes)), values(nodes));
  EXPECT_FALSE(values(nodes).contains("FI_PROVIDER"));
}

TEST(Outlines, TheUserIsToldWhichVariablesChanged) {
  const Lines lines =
      correction_lines({.nodes = with_outlines(fifty_nodes())}, make_cluster(50, 0).job.hosts, ExportWhen{}, {});
  for (const char* line : {"corrected: n[0-49]: the others are broken",
                           "corrected: n[32-49]: the values differ from node to node, and 'verbose' shows them",
                           "  UCX_NET_DEVICES (was mlx5_99:1)"})
    EXPECT_THAT(lines, testing::Contains(line));
}

TEST(Outlines, AReportDoesNotTakeThemForNodesWithoutPortsOrForUnsetVariables) {
  const Verdict verdict{.nodes = with_outlines(fifty_nodes())};
  const Hosts hosts = make_cluster(50, 0).job.hosts;
  EXPECT_THAT(port_table(verdict.nodes, hosts),
              testing::Contains(testing::MatchesRegex(R"(n\[32-49\][ -]*each node has its own in its report)")));
  const auto nodes = nlohmann::json::parse(verdict_json(verdict, hosts)).at("nodes");
  EXPECT_FALSE(nodes[0].contains("elsewhere"));
  EXPECT_EQ(nodes[0].at("changes").size(), 2);
  EXPECT_EQ(nodes[49].at("elsewhere").dump(), R"(["UCX_NET_DEVICES"])");
  EXPECT_EQ(nodes[49].at("changes").size(), 1);
}

TEST(Outlines, ARepeatedReportChangesNothing) {
  const Grouped<Settlement> once = with_outlines(fifty_nodes());
  Grouped<Settlement> twice = once;
  merge_into(twice, fifty_nodes());
  EXPECT_EQ(with_outlines(twice), once);
}

TEST(Likeness, NodesAreAlikeOnlyIfAllSayTheSame) {
  Cluster cluster = healthy(12, 2);
  EXPECT_TRUE(verdict_on(cluster).alike);
  cluster.nodes[10].layout = "another";
  EXPECT_FALSE(verdict_on(cluster).alike);
  cluster = healthy(12, 2);
  cluster.nodes[10].profile.observing = true;
  EXPECT_FALSE(verdict_on(cluster).alike);
}

TEST(Likeness, NodesStillMeetWhereTheSiteMayRefuseAStep) {
  Cluster cluster = healthy(4, 2);
  cluster.job.policy.findings["slow-path"] = Gravity::note;
  EXPECT_TRUE(verdict_on(cluster).alike);
  cluster.job.policy.findings["slow-path"] = Gravity::error;
  EXPECT_FALSE(verdict_on(cluster).alike);
}

}  // namespace
}  // namespace fabric_check::simulator
