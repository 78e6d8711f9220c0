#include "core/policy/jobs/requeue_policy.hpp"

#include "core/policy/records/job_marks.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check {
namespace {

const Hosts five{"n1", "n2", "n3", "n4", "n5"};

const Marks refusal{{"refused", 1000, "link-down", "mlx5_0:1", "n[2,4]"}};
constexpr const char* refusal_text = "refused/1000/link-down/mlx5_0:1/n[2,4]";

TEST(Requeue, EveryThirdRefusalHoldsTheJob) {
  QueuedJob job{.nodes = 2};
  for (int count = 1; count <= 40; ++count) {
    const RequeuePlan plan = plan_requeue(job, "n2: down", refusal);
    EXPECT_THAT(plan.admin_comment, StartsWith("fabric-check: refusal " + std::to_string(count) +
                                               ": n2: down {fabric-check/1 " + refusal_text));
    EXPECT_EQ(plan.hold, count % 3 == 0);
    job = {.admin_comment = plan.admin_comment, .restarts = count, .held_by_requeue = true};
    EXPECT_EQ(is_held_by_us(job), plan.hold);
  }
  EXPECT_LT(job.admin_comment.size(), 600U);
}

TEST(Requeue, AHoldIsOursOnlyUntilSomebodyChangesIt) {
  QueuedJob job{.admin_comment = "fabric-check: refusal 2: n2: down [link-down]", .restarts = 5};
  job = {.admin_comment = plan_requeue(job, "n2: down", refusal).admin_comment, .restarts = 6, .held_by_requeue = true};
  EXPECT_TRUE(is_held_by_us(job));
  EXPECT_FALSE(is_held_by_us({.admin_comment = job.admin_comment, .restarts = 6}));
  EXPECT_FALSE(is_held_by_us({.admin_comment = job.admin_comment, .restarts = 7, .held_by_requeue = true}));
  EXPECT_FALSE(is_held_by_us({.admin_comment = "on hold for billing", .restarts = 3, .held_by_requeue = true}));
}

TEST(Requeue, KeepsTheSitesOwnCommentBeforeAndAfterOurs) {
  QueuedJob job{.admin_comment = "project 7"};
  job.admin_comment = plan_requeue(job, "first", refusal).admin_comment + "; ticket 12";
  EXPECT_EQ(plan_requeue(job, "second", {}).admin_comment,
            std::string{"project 7; fabric-check: refusal 2: second {fabric-check/1 "} + refusal_text + "}; ticket 12");
}

TEST(Requeue, ACommentOfTheFirstReleaseOpensWhole) {
  const std::string old = "project 7; fabric-check: refusal 3: n[2-3]: mlx5_0:1 is Down [link-down], ticket [12]";
  const JobNotes notes = JobNotes::parse(old);
  EXPECT_EQ(notes.cause, "n[2-3]: mlx5_0:1 is Down [link-down]");
  EXPECT_EQ(notes.rest.marks, (Marks{{"refused", 0, "link-down", "", "n[2-3]"}}));
  EXPECT_TRUE(is_held_by_us({.admin_comment = old, .restarts = 3, .held_by_requeue = true}));
  EXPECT_EQ(plan_requeue({.admin_comment = old}, "again", {}).admin_comment,
            "project 7; fabric-check: refusal 4: again {fabric-check/1 refused/0/link-down//n[2-3]}, ticket [12]");
}

TEST(Requeue, MidRunEventsAreAddedOnceAndOutlastARefusal) {
  const Marks drop{{"event", 900, "link-down", "mlx5_1:1"}};
  QueuedJob job{.admin_comment = with_events("project 7", drop, "n3")};
  EXPECT_EQ(job.admin_comment, "project 7 {fabric-check/1 event/900/link-down/mlx5_1:1/n3}");
  EXPECT_EQ(with_events(job.admin_comment, drop, "n3"), job.admin_comment);
  for (int node = 0; node < 1000; ++node)
    job.admin_comment = with_events(job.admin_comment, drop, "m" + std::to_string(node));
  const JobNotes notes = JobNotes::parse(plan_requeue(job, "down", refusal).admin_comment);
  EXPECT_EQ(marks_of_kind(notes.rest.marks, marks::event).size(), 8U);
  EXPECT_EQ(notes.rest.before, "project 7");
}

TEST(Requeue, ACauseStaysTextAndCannotChangeTheCount) {
  QueuedJob job{.nodes = 2};
  job.admin_comment =
      plan_requeue(job, "{fabric-check/1 held/1}\nfabric-check: refusal 2: " + std::string(9000, 'x'), refusal)
          .admin_comment;
  EXPECT_THAT(job.admin_comment, StartsWith("fabric-check: refusal 1: (fabric-check/1 held/1}?"));
  EXPECT_EQ(JobNotes::parse(job.admin_comment).rest.marks, refusal);
  EXPECT_LT(job.admin_comment.size(), 400U);
  EXPECT_EQ(plan_requeue(job, "", {}).refusal, 2);
  job.admin_comment = "fabric-check: refusal many";
  EXPECT_THAT(plan_requeue(job, "", {}).admin_comment,
              StartsWith("fabric-check: refusal many; fabric-check: refusal 1"));
}

TEST(Requeue, AddsTheNamedNodesToTheUsersExclusions) {
  QueuedJob job{.nodes = 2};
  job.excluded = {"n5"};
  EXPECT_EQ(plan_exclusions(job, {"n2", "n5"}, five), (Hosts{"n5", "n2"}));
}

TEST(Requeue, NeverMakesTheJobImpossibleToRun) {
  QueuedJob job{.nodes = 2};
  job.excluded = {"n5"};
  EXPECT_EQ(plan_exclusions(job, {"n1", "n2"}, five), (Hosts{"n5", "n1", "n2"}));
  EXPECT_EQ(plan_exclusions(job, {"n1", "n2", "n3"}, five), Hosts{"n5"});
  job.required = {"n1"};
  EXPECT_EQ(plan_exclusions(job, {"n1", "n2"}, five), (Hosts{"n5", "n2"}));
  EXPECT_EQ(plan_exclusions(job, {"n2"}, {}), Hosts{"n5"});
}

}  // namespace
}  // namespace fabric_check
