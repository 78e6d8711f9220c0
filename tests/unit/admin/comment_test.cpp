// Our marks in Slurm's comments. These texts are version 1, which every later version must read.
#include "core/policy/records/comment.hpp"

#include <gmock/gmock-matchers.h>
#include <gtest/gtest.h>

#include "core/base/text.hpp"
#include "core/policy/records/node_marks.hpp"
#include "tests/simulator/random.hpp"

namespace fabric_check::simulator {
namespace {

const Marks lost_rail{{"degraded", 1766778000, "port-unreachable", "mlx5_0:1"}, {"working", 0, "", "mlx5_1:1"}};
const std::string lost_rail_text = "{fabric-check/1 degraded/1766778000/port-unreachable/mlx5_0:1 working/0//mlx5_1:1}";

TEST(Comments, HaveThisForm) {
  EXPECT_EQ(with_own_marks("", lost_rail), lost_rail_text);
  EXPECT_EQ(Comment::parse(lost_rail_text).marks, lost_rail);
  EXPECT_EQ(with_own_marks(lost_rail_text, {}), "");
}

TEST(Comments, TheSitesTextIsNeverLost) {
  for (const std::string site :
       {"rack 12", "ends in a space ", R"({"owner": "physics"})", "{fabric-check/1 is our tool}",
        "{fabric-check/1 degraded/1", "{fabric-check/2 later/1/a/b/c/d}", "caf\xC3\xA9\nsecond line", "}{"}) {
    const std::string marked = with_own_marks(site, lost_rail);
    EXPECT_EQ(marked, join({site, lost_rail_text}, " "));
    EXPECT_EQ(with_own_marks(marked, lost_rail), marked);
    EXPECT_EQ(with_own_marks(marked, {}), site);
    EXPECT_EQ(with_own_marks(marked + "; added later", {}), site + "; added later");
  }
}

TEST(Comments, ANodeLeavesTheMarksOfOthersAndOfLaterVersions) {
  EXPECT_EQ(
      with_own_marks("{fabric-check/1 switch/5/switch-suspect/leaf1/n[1-2] degraded/4/link-down/a:1 novel/6}", {}),
      "{fabric-check/1 switch/5/switch-suspect/leaf1/n[1-2] novel/6}");
}

TEST(Comments, AnyTextStaysOneField) {
  Random random{1};
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text;
    for (int length = random.below(8); length > 0; --length)
      text += random.chance(0.5) ? "%/{} |2F"[random.below(8)] : static_cast<char>(random.bits());
    const Comment comment{"site", {{"degraded", 7, text, text, text}}, " more"};
    const std::string written = comment.text();
    EXPECT_EQ(written.find_first_of("|\n\"'="), std::string::npos);
    EXPECT_EQ(Comment::parse(written).marks, comment.marks) << written;
  }
}

TEST(Comments, ANodeThatLostItsHistoryTakesItsMarksBackOnce) {
  const PoolNode node{.name = "n1", .comment = "rack 12 " + lost_rail_text};
  EXPECT_EQ(marks_of(in_step_with({}, node, 1766779000)), Marks{lost_rail.front()});
  EXPECT_EQ(marks_of(in_step_with({.published = Marks{}}, node, 1766779000)), Marks{});
}

TEST(Comments, ANewMachineDoesNotTakeOverTheMarksOfAnotherCard) {
  const auto faults_of_card = [](const std::string& guid) {
    const History history{.ports = {{.label = "a:1", .guid = guid}}};
    return with_marks(history, {{"degraded", 5, "port-unreachable", "a:1", "0200:0000:0000:0001"}})
        .ports.at(0)
        .faults.size();
  };
  EXPECT_EQ(faults_of_card("0200:0000:0000:0001"), 1U);
  EXPECT_EQ(faults_of_card("0200:0000:0000:0002"), 0U);
}

}  // namespace
}  // namespace fabric_check::simulator
