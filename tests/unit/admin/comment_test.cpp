// Our marks in Slurm's comments. These texts are version 1, which every later version must read.
#include "core/policy/records/comment.hpp"

#include <gmock/gmock-matchers.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "core/base/text.hpp"
#include "core/policy/records/job_marks.hpp"
#include "core/policy/records/node_marks.hpp"
#include "core/policy/records/recovery.hpp"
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
       {"rack 12", "ends in a space ", R"({"owner": physics})", "12", "{fabric-check/1 is our tool}",
        "{fabric-check/1 degraded/1", "{fabric-check/2 later/1/a/b/c/d}", "caf\xC3\xA9\nsecond line", "}{"}) {
    const std::string marked = with_own_marks(site, lost_rail);
    EXPECT_EQ(marked, join({site, lost_rail_text}, " "));
    EXPECT_EQ(with_own_marks(marked, lost_rail), marked);
    EXPECT_EQ(with_own_marks(marked, {}), site);
    EXPECT_EQ(with_own_marks(marked + "; added later", {}), site + "; added later");
  }
}

TEST(Comments, ASitesJsonStaysJsonAndComesBackByteForByte) {
  for (const std::string site :
       {R"({"namespace":"slurm","podName":"w-0"})", "{}", "[]", "{\n  \"a\": [1.10, \"}\"]\n}\n",
        R"([{"vm_size": "Standard_ND96", "spot": false}])"}) {
    const std::string marked = with_own_marks(site, lost_rail);
    const auto json = nlohmann::json::parse(marked);
    EXPECT_EQ((json.is_array() ? json.back() : json)["fabric-check"], lost_rail_text);
    EXPECT_EQ(Comment::parse(marked).marks, lost_rail);
    EXPECT_EQ(with_own_marks(marked, lost_rail), marked);
    EXPECT_EQ(with_own_marks(marked, {}), site);
    // The site's program may write it all anew, and the first release put its marks behind it.
    EXPECT_EQ(Comment::parse(json.dump(4)).marks, lost_rail);
    EXPECT_EQ(nlohmann::json::parse(with_own_marks(json.dump(4), {})), nlohmann::json::parse(site));
    EXPECT_EQ(with_own_marks(join({site, lost_rail_text}, " "), lost_rail), marked);
  }
}

TEST(Comments, ARefusalGoesInsideAJobsJson) {
  const std::string site = R"([{"vm_size": "Standard_ND96"}])";
  JobNotes notes = JobNotes::parse(site);
  notes.refusals = 2;
  notes.cause = R"(n1: "a\b"}] is Down [link-down])";
  notes.rest.marks = {{"refused", 5, "link-down", "a:1", "n1"}};
  const std::string noted = with_events(notes.text(), {{"event", 6, "link-down", "a:1", "n2"}});
  EXPECT_EQ(nlohmann::json::parse(noted)[0], nlohmann::json::parse(site)[0]);
  const JobNotes read = JobNotes::parse(noted);
  EXPECT_EQ(std::tuple(read.refusals, read.cause, read.rest.before, read.rest.marks.size()),
            std::tuple(2, notes.cause, site, 2U));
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
