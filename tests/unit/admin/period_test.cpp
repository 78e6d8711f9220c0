// `status --since`, from a node's journal to the lines.
#include "core/report/status/period.hpp"

#include <gmock/gmock-matchers.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "core/base/text.hpp"
#include "core/policy/ledger/journal.hpp"
#include "core/store/journal_file.hpp"

namespace fabric_check {
namespace {

using testing::HasSubstr;

TEST(Periods, CountEachJobOnceAndPutTheWorstFirst) {
  PeriodSources sources{100, {{"n1"}, {"n2"}, {"n3"}}};
  sources.journals["n1"] = {
      {"refused", 200, "", "", "7"}, {"corrected", 300, "", "", "8"}, {"would-correct", 400, "", "", "9"}};
  sources.journals["n2"] = {{"found", 200, "link-down", "a:1", "leaf-2 port 5"},
                            {"refused", 200, "link-down", "a:1", "7"},
                            {"refused", 250, "link-down", "a:1", "7"},
                            {"drained", 250, "link-down", "a:1"},
                            {"found", 300, "link-slow", "b:1"}};
  sources.journals["n1"].push_back({"found", 300, "no-subnet-manager", "a:1"});
  sources.pool[2].comment = "{fabric-check/1 fault/50/link-down/a:1 fault/150/link-down/a:1}";
  sources.job_comments = {{7, "fabric-check: refusal 1: x {fabric-check/1 refused/200/link-down/a:1/n2}"},
                          {5, "fabric-check: refusal 1: x {fabric-check/1 refused/120/pair-unreachable//n[1-2]}"},
                          {4, "fabric-check: refusal 1: x {fabric-check/1 refused/99/link-down/a:1/n2}"}};
  sources.skipped["it is busy"] = {"n3"};
  const Period period = period_of(sources);
  EXPECT_EQ(std::tuple(period.refused, period.corrected, period.would_correct, period.drains), std::tuple(2, 1, 1, 1));
  ASSERT_EQ(period.worst_cables.size(), 3U);
  EXPECT_EQ(period.worst_nodes.at(0).node, "n2");
  const std::string text = join(period_lines(period), "\n");
  EXPECT_THAT(text, testing::ContainsRegex("CODES\nn2 a:1 to leaf-2 port 5 +1 +1 +1 +link-down\n"));
  EXPECT_THAT(text, HasSubstr("Skipped the records of n3: it is busy"));
}

TEST(Periods, APortInInitCountsAgainstItsCableOnlyIfItWasDrained) {
  PeriodSources sources{100, {{"n1"}, {"n2"}}};
  sources.journals["n1"] = {{"found", 200, "port-init", "a:1"}, {"refused", 200, "port-init", "a:1", "7"}};
  sources.journals["n2"] = {{"found", 200, "port-init", "a:1"}, {"drained", 300, "port-init", "a:1"}};
  const Period period = period_of(sources);
  EXPECT_EQ(period.refused, 1);
  ASSERT_EQ(period.worst_cables.size(), 1U);
  EXPECT_EQ(period.worst_cables[0].node, "n2");
}

TEST(Periods, WithNoJournalCorrectionsAreNotTakenToBeNone) {
  EXPECT_THAT(period_lines(period_of({})).at(0), HasSubstr("corrections not known"));
}

TEST(Journals, TellWhatBecameOfTheJob) {
  NodeCheck check{{"n1", "n2", "n3"}, {.outcome = Outcome::failed, .decider = 0}};
  check.verdict.findings = {{{"link-down", Severity::error, "a:1"}, RankSet::of(1)}};
  const auto entries = [&](int rank, Mode mode) {
    check.rank = rank;
    return job_entries(check, 7, mode, 5);
  };
  EXPECT_EQ(entries(0, Mode::enforce), (Marks{{"refused", 5, "", "", "7"}}));
  EXPECT_EQ(entries(1, Mode::observe), (Marks{{"would-refuse", 5, "link-down", "a:1", "7"}}));
  EXPECT_EQ(entries(2, Mode::enforce), Marks{});
  check.verdict.choice = Choice{.detour = true};
  EXPECT_EQ(entries(0, Mode::enforce).size() + entries(1, Mode::enforce).size(), 1U);
  check.verdict.waived = true;
  EXPECT_EQ(entries(1, Mode::enforce), Marks{});
}

class JournalFile : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(directory_); }

  std::string pattern_ = testing::TempDir() + "journalXXXXXX";
  std::string directory_ = mkdtemp(pattern_.data());
  std::string path_ = directory_ + "/journal-n1";
};

TEST_F(JournalFile, Version1IsReadAndACutLineLosesNoOther) {
  std::ofstream{path_}
      << R"({"version":1,"data":{"kind":"found","time":5,"code":"link-down","port":"a:1","subject":"s"}})"
      << "\n{\"version\":1,\"da";
  ASSERT_TRUE(add_to_journal(path_, {{"drained", 6, "", "a\n\""}}));
  EXPECT_EQ(read_journal(path_, 0), (Marks{{"found", 5, "link-down", "a:1", "s"}, {"drained", 6, "", "a\n\""}}));
  EXPECT_EQ(read_journal(path_, 6).size(), 1U);
}

TEST_F(JournalFile, KeepsBetweenOneAndTwoFilesOfTheNewest) {
  for (int time = 1; time <= 50; ++time)
    ASSERT_TRUE(add_to_journal(path_, {{"found", time, std::string(100'000, 'x')}}));
  const Marks entries = read_journal(path_, 0);
  EXPECT_EQ(entries.size(), 17U);
  EXPECT_EQ(entries.back().time, 50);
}

}  // namespace
}  // namespace fabric_check
