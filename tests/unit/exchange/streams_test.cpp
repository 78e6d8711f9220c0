// A test's messages over srun's streams.
#include <gmock/gmock-matchers.h>
#include <gtest/gtest.h>

#include "core/base/text.hpp"
#include "core/exchange/streams/hub.hpp"

namespace fabric_check {
namespace {

// "CODE RANKS: MESSAGE;..."
std::string findings_of(const Hub& hub) {
  std::string text;
  for (const auto& [finding, ranks] : hub.verdict().findings)
    text += finding.code + " " + ranks.text() + ": " + finding.message + ";";
  return text;
}

TEST(Frames, CarryLongTextsOfTwoSendersWhoseLinesAreMixedAndCut) {
  const std::array<std::string, 2> texts{std::string(5000, 'a') + " 1 2 ", std::string(5005, 'b')};
  const std::array<std::string, 2> frames{frames_of(0, 7, texts[0]), frames_of(1, 7, texts[1])};
  std::string stream = "a task prolog's greeting\n" + std::string(100'000, 'x') + "\n";
  for (std::size_t index = 0; index < split(frames[0], '\n').size(); ++index) {
    for (const std::string& lines : frames) {
      const std::string_view line = split(lines, '\n').at(index);
      EXPECT_LT(line.size(), 1023);
      stream.append(line).push_back('\n');
    }
  }
  LineReader lines;
  FrameJoiner joiner;
  std::vector<std::string> joined;
  for (std::size_t start = 0; start < stream.size(); start += 77) {
    lines.add(std::string_view{stream}.substr(start, 77), [&](std::string_view line) {
      const auto frame = parse_frame(line);
      if (const auto text = frame ? joiner.add(*frame) : std::nullopt) joined.push_back(*text);
    });
  }
  EXPECT_THAT(joined, testing::ElementsAreArray(texts));
}

TEST(Hub, StartsTheMembersTogetherAndPassesOnOnlyTheirFrames) {
  Hub hub{{"n1", "n2"}};
  EXPECT_EQ(hub.relay(frames_of(0, MemberNote{}) + "hello\n"), "");
  EXPECT_EQ(hub.relay(frames_of(1, MemberNote{})), "fc-go\n");
  EXPECT_EQ(hub.relay(frames_of(0, 1, "ping") + frames_of(2, 1, "from a stranger")), frames_of(0, 1, "ping"));
  hub.relay(frames_of(0, MemberNote{.verdict = Verdict{.outcome = Outcome::ok, .decider = 0}}) + "fc-ended n1 0 \n");
  EXPECT_FALSE(hub.all_ended());
  hub.relay("fc-ended n2 0 \n");
  EXPECT_TRUE(hub.all_ended());
  EXPECT_EQ(hub.verdict().outcome, Outcome::ok);
}

TEST(Hub, NamesTheMembersThatDidNotStart) {
  Hub hub{{"n1", "n2", "n3"}};
  hub.relay(frames_of(0, MemberNote{}) + "fc-ended n2 127 sh: /x: not found\n");
  EXPECT_FALSE(hub.is_hopeless());
  EXPECT_EQ(findings_of(hub),
            "node-silent 2: did not answer the check in time;check-incomplete 1: cannot run fabric-check there: sh: "
            "/x: not found;");
  EXPECT_EQ(hub.relay(frames_of(2, MemberNote{})), "");
  EXPECT_TRUE(hub.is_hopeless());
  EXPECT_EQ(findings_of(hub), "check-incomplete 1: cannot run fabric-check there: sh: /x: not found;");
}

}  // namespace
}  // namespace fabric_check
