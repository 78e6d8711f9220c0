#include "core/report/status/rail_grid.hpp"

#include <gmock/gmock-matchers.h>
#include <gtest/gtest.h>

#include "core/report/status/status_page.hpp"
#include "tests/simulator/scheduler.hpp"

namespace fabric_check::simulator {
namespace {

using testing::HasSubstr;

class RailGrid : public testing::Test {
 protected:
  void mark(int node, const std::string& marks) {
    pool_[node].comment = "{fabric-check/1 " + marks + " rails/0//a:1,b:1,c:1}";
  }
  [[nodiscard]] ClusterStatus status() const { return cluster_status(pool_, {}, {}, 1'000'000, {}); }

  // A letter for each rail, and a word for each node.
  [[nodiscard]] std::string picture() const {
    std::string text;
    for (const GridGroup& group : rail_grid(status(), pool_, tree_)) {
      for (const GridNode& node : group.nodes) {
        for (const Shade shade : node.rails) text += name_of(shade).front();
        text += ' ';
      }
    }
    return text;
  }

  std::vector<PoolNode> pool_ = running_job({"n0", "n1", "n2", "n3"}, 0).pool;
  SwitchTree tree_{{"leaf1", "n[0-1]"}, {"leaf2", "n[2-3]"}};
};

TEST_F(RailGrid, ADeadRailIsAColumnAndADeadLeafABlock) {
  EXPECT_EQ(picture(), "o o o o ");
  for (int node = 0; node < 4; ++node) mark(node, "degraded/5/link-down/b:1");
  EXPECT_EQ(picture(), "olo olo olo olo ");
  mark(2, "switch/5/switch-suspect/leaf2/n[2-3]");
  EXPECT_EQ(picture(), "olo olo lll lll ");
}

TEST_F(RailGrid, WhatIsNotKnownIsNotGreen) {
  mark(0, "faulty/5/link-down/a:1/budget");
  mark(1, "error/5/settings-invalid//x");
  pool_[2].absent = true;
  mark(3, "warning/5/link-slow/c:1/x");
  EXPECT_EQ(picture(), "luu uuu uuu oow ");
}

TEST_F(RailGrid, MarksOfTheFirstReleaseStillShowTheirRails) {
  pool_[1].comment = "{fabric-check/1 degraded/5/link-down/b:1 working/0//a:1}";
  EXPECT_EQ(picture(), "oo ol oo oo ");
}

TEST_F(RailGrid, ThePageHasTheClusterTheZoneTheRemedyAndTheSwitchPortButNoAge) {
  mark(1, "degraded/992800/link-down/b:1 cable/0//b:1/%3Cleaf%3E%20port%205");
  const std::string page =
      status_page(status(), pool_, {"alpha", tree_, [](const std::string& code) { return "mend " + code; }});
  EXPECT_THAT(page, testing::ContainsRegex("Fabric of alpha <small>as of 1970-01-1. ..:.. [^<]+</small>"));
  EXPECT_THAT(page, HasSubstr("<td>&#60;leaf&#62; port 5</td>"));
  EXPECT_THAT(page, HasSubstr("<td>mend link-down</td>"));
  EXPECT_THAT(page, testing::Not(HasSubstr("<td>2h</td>")));
}

}  // namespace
}  // namespace fabric_check::simulator
