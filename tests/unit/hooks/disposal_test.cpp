// What becomes of a refused job, and how its refusals are counted.
#include "core/policy/jobs/disposal.hpp"

#include "core/policy/jobs/refusal_count.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check {
namespace {

using namespace std::chrono_literals;

TEST(Disposal, AJobRestartsThreeTimesAndThenWaitsTwiceAsLongEachTime) {
  for (const auto& [refusal, fate, wait] :
       {std::tuple{1, Fate::restart, 0s}, {3, Fate::restart, 0s}, {4, Fate::wait, 80s}, {6, Fate::wait, 320s}}) {
    const Disposal disposal = dispose({.batch = true, .would_run_elsewhere = true, .refusal = refusal});
    EXPECT_EQ(std::pair(disposal.fate, disposal.wait), std::pair(fate, wait)) << refusal;
  }
}

TEST(Disposal, AnOutageNeverHoldsOrFailsABatchJob) {
  for (int refusal = 1; refusal < 200; ++refusal)
    EXPECT_EQ(dispose({.batch = true, .refusal = refusal}).fate, Fate::wait);
  EXPECT_EQ(dispose({.batch = true}).wait, 10s);
  EXPECT_EQ(dispose({.batch = true, .refusal = 199}).wait, 1h);
}

TEST(Disposal, OnlyAJobThatNoRepairWouldHelpIsHeld) {
  for (const int refusal : {1, 2, 3, 4, 6})
    EXPECT_EQ(dispose({.batch = true, .repair_would_help = false, .refusal = refusal}).fate == Fate::hold,
              refusal % 3 == 0);
}

TEST(Disposal, NoRequeueBindsOnceTheScriptMayHaveBegun) {
  EXPECT_EQ(dispose({}).fate, Fate::fail);
  EXPECT_EQ(dispose({.batch = true, .script_may_have_begun = true}).fate, Fate::fail);
  EXPECT_EQ(dispose({.batch = true, .requeueable = true, .script_may_have_begun = true}).fate, Fate::wait);
}

TEST(Disposal, NoRepairHelpsAgainstAJobsOwnRightsItsRequestOrTwoIslands) {
  const auto refused_for = [](const char* code) { return Verdict{.findings = {{port_finding(code), ranks("1")}}}; };
  for (const char* code : {"device-mode", "device-cgroup", "subnets-differ"})
    EXPECT_FALSE(would_repair_help(refused_for(code))) << code;
  for (const char* code : {"link-down", "fabric-missing", "fabric-unreachable", "memlock-low"})
    EXPECT_TRUE(would_repair_help(refused_for(code))) << code;
  Verdict asked = refused_for("fabric-missing");
  asked.choice = Choice{.detour = true};
  EXPECT_FALSE(would_repair_help(asked));
  Verdict root_only = refused_for("device-mode");
  root_only.sightings = {{{port_finding("device-mode")}, ranks("1")}};
  EXPECT_TRUE(would_repair_help(root_only));
}

const Marks refusal{{"refused", 1000, "link-down", "mlx5_0:1", "n[2,4]"}};
const std::string refusal_text = "refused/1000/link-down/mlx5_0:1/n[2,4]";

QueuedJob refused(QueuedJob job, const std::string& cause = "n2: down", const Marks& marks = refusal,
                  const std::string& kept = "") {
  job.admin_comment = with_refusal(count_refusals(job, kept), job, cause, marks, true).text();
  ++job.restarts;
  return job;
}

TEST(RefusalCount, GrowsInACommentThatStaysShort) {
  QueuedJob job;
  for (int count = 1; count <= 40; ++count) {
    job = refused(job);
    EXPECT_THAT(job.admin_comment, StartsWith("fabric-check: refusal " + std::to_string(count) +
                                              ": n2: down {fabric-check/1 " + refusal_text));
  }
  EXPECT_LT(job.admin_comment.size(), 600U);
}

TEST(RefusalCount, StartsAfreshAfterAPassButKeepsItsTotal) {
  QueuedJob job = refused(refused({}));
  ++job.restarts;
  EXPECT_EQ(count_refusals(job).in_a_row, 0);
  const RefusalCount count = count_refusals(refused(job));
  EXPECT_EQ(std::pair(count.in_a_row, count.total), std::pair(1, 3));
}

TEST(RefusalCount, SurvivesAPlatformThatOverwritesTheComment) {
  QueuedJob job = refused(refused({}));
  const std::string kept = own_part(JobNotes::parse(job.admin_comment));
  job.admin_comment = R"({"cost": 1})";
  const RefusalCount remembered = count_refusals(job, kept);
  EXPECT_EQ(std::pair(remembered.in_a_row, remembered.total), std::pair(2, 2));
  EXPECT_EQ(count_refusals(job).in_a_row, 2);
  job.admin_comment.clear();
  EXPECT_EQ(count_refusals(job).in_a_row, 0);
}

TEST(RefusalCount, AHoldIsOursOnlyUntilSomebodyChangesIt) {
  const QueuedJob before = refused(refused({}));
  const std::string held = with_hold(JobNotes::parse(refused(before).admin_comment), before).text();
  EXPECT_TRUE(is_held_by_us({.admin_comment = held, .restarts = 3, .held_by_requeue = true}));
  EXPECT_FALSE(is_held_by_us({.admin_comment = held, .restarts = 3}));
  EXPECT_FALSE(is_held_by_us({.admin_comment = held, .restarts = 4, .held_by_requeue = true}));
  EXPECT_FALSE(is_held_by_us({.admin_comment = refused(before).admin_comment, .restarts = 3, .held_by_requeue = true}));
  EXPECT_FALSE(is_held_by_us({.admin_comment = "on hold for billing", .restarts = 3, .held_by_requeue = true}));
}

TEST(RefusalCount, KeepsTheSitesOwnCommentBeforeAndAfterOurs) {
  QueuedJob job = refused({.admin_comment = "project 7"}, "first");
  job.admin_comment += "; ticket 12";
  EXPECT_EQ(refused(job, "second", {}).admin_comment, "project 7; fabric-check: refusal 2: second {fabric-check/1 " +
                                                          refusal_text + " requeued/0///2,2}; ticket 12");
}

TEST(RefusalCount, ACommentOfTheFirstReleaseOpensWhole) {
  const std::string old = "project 7; fabric-check: refusal 3: n[2-3]: mlx5_0:1 is Down [link-down], ticket [12]";
  const JobNotes notes = JobNotes::parse(old);
  EXPECT_EQ(notes.cause, "n[2-3]: mlx5_0:1 is Down [link-down]");
  EXPECT_EQ(notes.rest.marks, (Marks{{"refused", 0, "link-down", "", "n[2-3]"}}));
  EXPECT_TRUE(is_held_by_us({.admin_comment = old, .restarts = 3, .held_by_requeue = true}));
  EXPECT_EQ(refused({.admin_comment = old, .restarts = 3}, "again", {}).admin_comment,
            "project 7; fabric-check: refusal 4: again {fabric-check/1 refused/0/link-down//n[2-3] requeued/0///4,4}, "
            "ticket [12]");
}

TEST(RefusalCount, MidRunEventsAreAddedOnceAndOutlastARefusal) {
  const auto drop_on = [](const std::string& node) { return Marks{{"event", 900, "link-down", "mlx5_1:1", node}}; };
  QueuedJob job{.admin_comment = with_events("project 7", drop_on("n3"))};
  EXPECT_EQ(job.admin_comment, "project 7 {fabric-check/1 event/900/link-down/mlx5_1:1/n3}");
  EXPECT_EQ(with_events(job.admin_comment, drop_on("n3")), job.admin_comment);
  for (int node = 0; node < 1000; ++node)
    job.admin_comment = with_events(job.admin_comment, drop_on("m" + std::to_string(node)));
  const JobNotes notes = JobNotes::parse(refused(job).admin_comment);
  EXPECT_EQ(marks_of_kind(notes.rest.marks, marks::event).size(), 8U);
  EXPECT_EQ(notes.rest.before, "project 7");
}

TEST(RefusalCount, ACauseStaysTextAndCannotChangeTheCount) {
  const QueuedJob job = refused({}, "{fabric-check/1 held/1}\nfabric-check: refusal 2: " + std::string(9000, 'x'));
  EXPECT_THAT(job.admin_comment, StartsWith("fabric-check: refusal 1: (fabric-check/1 held/1}?"));
  EXPECT_EQ(marks_of_kind(JobNotes::parse(job.admin_comment).rest.marks, marks::held), Marks{});
  EXPECT_LT(job.admin_comment.size(), 420U);
  EXPECT_EQ(count_refusals(job).in_a_row, 1);
  EXPECT_THAT(refused({.admin_comment = "fabric-check: refusal many"}).admin_comment,
              StartsWith("fabric-check: refusal many; fabric-check: refusal 1"));
}

}  // namespace
}  // namespace fabric_check
