#include <gtest/gtest.h>

#include "core/report/corrections.hpp"
#include "core/report/tables.hpp"

namespace fabric_check {
namespace {

Hosts numbered_hosts(const char* list) { return expand_hosts(list).value(); }

TEST(HostLists, FoldingKeepsOrderAndPadding) {
  for (const char* list : {"n1", "n[1-4]", "gpu[008-011,100],login,n[9-10]", "n[3,1-2]", "r1n[1-2],r2n[1-2]"}) {
    EXPECT_EQ(fold_hosts(numbered_hosts(list)), list);
  }
  EXPECT_EQ(numbered_hosts("r[1-2]n[1-2]"), (Hosts{"r1n1", "r1n2", "r2n1", "r2n2"}));
  for (const char* bad : {"", "n[", "n[2-1]", "n[a]", "a b", "n[0-100000]"}) EXPECT_FALSE(expand_hosts(bad)) << bad;
}

TEST(Messages, ANodesLikePortsTakeOneLineUnlessVerbose) {
  Grouped<Finding> findings;
  const auto lines_with = [&](const std::string& port, const Style& style = {}) {
    add_to(findings, {"link-down", Severity::warning, port, port + " is Down", "", "", "check it"}, RankSet::of(0));
    return finding_lines(findings, {"n1"}, style);
  };
  EXPECT_EQ(lines_with("a:1", {.in_job = true}), Lines{"warning: n1: a:1 is Down [link-down]"});
  EXPECT_EQ(lines_with("b:1"), (Lines{"warning: n1: a:1 is Down; likewise b:1 [link-down]", "  remedy: check it"}));
  EXPECT_EQ(lines_with("c:1", {.verbose = true}).size(), 4);
  lines_with("d:1");
  EXPECT_EQ(lines_with("e:1").front(), "warning: n1: a:1 is Down; likewise 4 more ports [link-down]");
}

TEST(Messages, InAJobACorrectionIsOneLineWithTheUsersOwnValues) {
  const Settlement lost{.changes = {{.name = "A", .value = "1", .reason = "why"},
                                    {.name = "B", .old_value = "0", .value = "1", .reason = "why"},
                                    {.name = "C", .value = "1", .reason = "why", .outranks_file = true}},
                        .rails = {7, 8}};
  const Settlement peer{.changes = {{.name = "A", .value = "1", .reason = "counts must agree"}}, .rails = {8, 8}};
  const Verdict verdict{.outcome = Outcome::corrected, .nodes = {{lost, RankSet::of(0)}, {peer, RankSet::of(1)}}};
  const auto lines = [&](const Style& style) {
    return correction_lines(verdict, {"n1", "n2"}, ExportWhen::needed, style);
  };
  EXPECT_EQ(lines({.in_job = true}),
            Lines{"corrected: n1: 7 of 8 rails are left; why: B=1 (was 0) C=1 (over a settings file)"});
  EXPECT_EQ(lines({.verbose = true, .in_job = true}).size(), 5);
}

TEST(Messages, EqualFindingsFoldAndShareARemedy) {
  const Finding down{"link-down", Severity::error, "a:1", "a:1 is Down", "", "", "check it"};
  Finding other = down;
  other.message = "b\x1b[2J\n:1 is Down";
  Grouped<Finding> findings;
  for (const int rank : {0, 1, 3}) add_to(findings, down, RankSet::of(rank));
  add_to(findings, other, RankSet::of(2));
  add_to(findings, {.severity = Severity::note}, RankSet::of(2));
  EXPECT_EQ(finding_lines(findings, numbered_hosts("n[1-4]"), {}),
            (Lines{"error: n[1-2,4]: a:1 is Down [link-down]", "error: n3: b?[2J?:1 is Down [link-down]",
                   "  remedy: check it"}));
}

TEST(Messages, ManyFindingsAreCutShortUnlessVerbose) {
  Grouped<Finding> findings;
  for (int rank = 0; rank < 20; ++rank) add_to(findings, {.message = std::to_string(rank)}, RankSet::of(rank));
  const Hosts hosts = numbered_hosts("n[1-20]");
  EXPECT_EQ(finding_lines(findings, hosts, {}).back(), "12 more findings; 'verbose' shows them");
  EXPECT_EQ(finding_lines(findings, hosts, {.verbose = true}).size(), 21);
}

TEST(Messages, AChangeGivesItsReasonAndBothValuesOnce) {
  const Settlement node{.changes = {{"A", "old one", "new", "why"}, {"B", "x", std::nullopt, "why"}}};
  EXPECT_EQ(correction_lines({.nodes = {{node, RankSet::all(2)}}}, numbered_hosts("n[1-2]"), ExportWhen::needed, {}),
            (Lines{"corrected: n[1-2]: why", "  A=new (was 'old one') unset B (was x)"}));
}

TEST(Messages, ALargeMatrixHasOneCharacterForEachPair) {
  const std::vector<PairFigure> figures{{0, 1, 0, 2, 100}, {1, 0, 0, 2, 25}};
  EXPECT_EQ(pair_matrices({.figures = figures}, numbered_hosts("n[1-2]")).at(3), "  n2  25 / 2.0  -");
  const Lines large = pair_matrices({.figures = figures}, numbered_hosts("n[01-13]"));
  EXPECT_EQ(large.at(1), "  n01  -9-----------");
  EXPECT_EQ(large.at(2), "  n02  2------------");
}

}  // namespace
}  // namespace fabric_check
