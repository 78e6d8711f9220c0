// What a job's watchers make of what they see, what they tell, and when they act.
#include <gtest/gtest.h>

#include "core/base/text.hpp"
#include "core/checks/traffic/traffic.hpp"
#include "core/observe/sysfs/port_signs.hpp"
#include "core/watch/answer.hpp"
#include "core/watch/causes.hpp"
#include "core/watch/lookout.hpp"
#include "core/watch/news.hpp"
#include "tests/support/tree.hpp"

namespace fabric_check {
namespace {

using namespace std::chrono_literals;

// Three nodes with two ports each. The job has the first open. All that is seen is seen on the second node.
struct WatchedJob {
  WatchedJob() {
    look.counters->ports["mlx5_0:1"] = {{"link_downed", 2}, {"symbol_error", 7}};
    lookout = first_lookout({{.device = "mlx5_0", .device_file = "/dev/infiniband/uverbs0"},
                             {.device = "mlx5_1", .device_file = "/dev/infiniband/uverbs1"}},
                            look);
    pass(1s);
    for (int rank = 0; rank < 3; ++rank) course = with_report(course, rank, lookout.run, look.time);
  }

  // Gives what the log is told.
  std::string pass(Duration time) {
    look.time += time;
    lookout = after_look(lookout, look);
    course = with_report(course, 1, lookout.run, look.time);
    return news();
  }

  std::string probe(const Grouped<Finding>& findings) {
    course = with_probe(
        course, {.outcome = findings.empty() ? Outcome::ok : Outcome::corrected, .decider = 0, .findings = findings},
        look.time);
    return news();
  }

  std::string news() { return join(news_between(std::exchange(told, course), course).lines, "\n"); }
  [[nodiscard]] std::string answer(Ending ending) const {
    return join(answer_for(course, ending, std::nullopt).lines, "\n");
  }
  [[nodiscard]] bool would_act() const { return !lasting_losses(course).empty(); }
  std::uint64_t& counter(const char* name) { return look.counters->ports["mlx5_0:1"][name]; }

  Look look{Time{} + 1h, {{true}, {true}}, CounterSample{}, Holdings{true, {"uverbs0"}}};
  Lookout lookout;
  Course course{.hosts = {"n1", "n2", "n3"}};
  Course told;
};

Grouped<Finding> no_echo_on(const std::string& port) {
  return {{checks::port_unreachable.finding({.port = port, .message = port + " gets no reply"}), RankSet::of(1)}};
}

bool has_part(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

TEST(Watching, AHealthyJobHearsOnlyWhenItFailsOrRunsOutOfTime) {
  WatchedJob job;
  job.counter("symbol_error") += 3;
  EXPECT_EQ(job.pass(10h), "");
  EXPECT_FALSE(job.lookout.run.is_worth_reporting());
  EXPECT_EQ(next_probe(job.course), Time::max());
  EXPECT_EQ(job.answer(Ending::cancelled), "");
  EXPECT_EQ(job.answer(Ending::requeued), "");
  EXPECT_EQ(job.answer(Ending::failed), "the job failed, with no sign of a fabric fault: no link was lost");
  EXPECT_EQ(job.answer(Ending::timed_out), "the job ran out of time, with no sign of a fabric fault: no link was lost");
}

TEST(Watching, ALossIsToldOnceAndActedOnAfterAMinute) {
  WatchedJob job;
  job.look.signs[0].is_active = false;
  EXPECT_EQ(job.pass(1s), "warning: n2: mlx5_0:1 has lost its link [link-dropped]");
  EXPECT_EQ(next_lasting_loss(job.lookout), job.look.time + 60s);
  EXPECT_EQ(job.pass(59s), "");
  EXPECT_FALSE(job.would_act());
  EXPECT_EQ(job.pass(1s), "");
  EXPECT_TRUE(job.would_act());
  EXPECT_LE(next_probe(job.course), job.look.time);
  job.look.signs[0].is_active = true;
  job.counter("link_downed") += 1;
  EXPECT_EQ(job.pass(15s), "n2: mlx5_0:1 has its link back, after 75 s");
  EXPECT_FALSE(job.would_act());
  EXPECT_TRUE(has_part(job.answer(Ending::timed_out), "the fabric is the likely cause\nwarning: n2: mlx5_0:1"));
}

TEST(Watching, ARepairedSwitchIsNotBlamedForALaterLoss) {
  WatchedJob job;
  Grouped<Finding> outage = no_echo_on("mlx5_0:1");
  outage.push_back({checks::switch_suspect.finding({.message = "switch leaf1 is suspect"}), RankSet::all(2)});
  EXPECT_TRUE(has_part(job.probe(outage), "n[1-2]: switch leaf1"));
  job.pass(10s);
  job.probe({});
  job.pass(1h);
  EXPECT_TRUE(has_part(job.probe(no_echo_on("mlx5_0:1")), "n2: mlx5_0:1 gets no reply"));
}

TEST(Watching, AShortFlapIsNoCauseUnlessTheTransportGaveUp) {
  for (const bool gives_up : {false, true}) {
    WatchedJob job;
    job.look.signs[0].is_active = false;
    job.pass(1s);
    job.look.signs[0] = {true, 7, gives_up ? 1U : 0U};
    job.look.has_other_job = true;
    job.pass(10s);
    const std::string answer = job.answer(Ending::failed);
    EXPECT_EQ(has_part(answer, "the fabric is the likely cause"), gives_up) << answer;
    EXPECT_TRUE(has_part(answer, "another job shared the transport's counters on n2, so they prove less")) << answer;
    job.pass(5min);
    EXPECT_FALSE(job.would_act());
  }
}

TEST(Watching, ADropBetweenTwoLooksIsToldAndAFlappingLinkOnlyFiveTimes) {
  WatchedJob job;
  job.counter("link_downed") += 1;
  EXPECT_EQ(job.pass(1min),
            "warning: n2: mlx5_0:1 has lost its link [link-dropped]\nn2: mlx5_0:1 has its link back, after a moment");
  int told = 1;
  for (int drop = 0; drop < 100; ++drop) {
    job.counter("link_downed") += 1;
    told += job.pass(1min).empty() ? 0 : 1;
  }
  EXPECT_EQ(told, 5);
}

TEST(Watching, CountersThatAreResetOrUnreadableAndAStateThatIsUnreadableTellNothing) {
  WatchedJob job;
  job.look.signs[0].timeouts = 9;
  job.pass(10s);
  const NodeRun before = job.lookout.run;
  job.counter("link_downed") = job.counter("symbol_error") = 0;
  job.look.signs[0] = {};
  EXPECT_EQ(job.pass(1h), "");
  job.look.signs[0] = {true, 9};
  job.pass(1h);
  EXPECT_EQ(job.lookout.run, before);
}

TEST(Watching, APortThatTheJobDoesNotUseIsNeverBlamed) {
  WatchedJob link;
  link.look.signs[1].is_active = false;
  EXPECT_TRUE(has_part(link.pass(1s), "mlx5_1:1 has lost its link, but the job does not have it open"));
  link.pass(5min);
  WatchedJob echoes;
  echoes.probe(no_echo_on("mlx5_1:1"));
  echoes.pass(5min);
  echoes.probe(no_echo_on("mlx5_1:1"));
  for (WatchedJob* job : {&link, &echoes}) {
    EXPECT_FALSE(job->would_act());
    job->course.has_died = true;
    EXPECT_FALSE(job->would_act());
    EXPECT_TRUE(has_part(job->answer(Ending::failed), "no sign of a fabric fault: on n2, mlx5_1:1"));
  }
  WatchedJob elsewhere;
  EXPECT_EQ(elsewhere.probe(no_echo_on("mlx5_9:1")), "");
}

TEST(Watching, AJobThatIsDyingAtTheFirstLookIsNotTakenForOneWithoutTheFabric) {
  WatchedJob job;
  job.lookout.run.ports[0].use = Use::unknown;
  job.look.holdings = Holdings{true};
  job.look.signs[0].is_active = false;
  job.pass(2s);
  job.pass(2s);
  EXPECT_TRUE(has_part(job.answer(Ending::cancelled), "the job was cancelled, after a fabric fault"));
  job.pass(sample_interval);
  EXPECT_TRUE(has_part(job.answer(Ending::cancelled), "mlx5_0:1 lost its link, but the job did not have it open"));
}

TEST(Watching, TimeoutsCallForAProbeAndOnlyTwoProbesAMinuteApartForAnAction) {
  WatchedJob job;
  job.look.signs[0].timeouts = 3;
  EXPECT_EQ(job.pass(10s), "");
  EXPECT_LE(next_probe(job.course), job.look.time);
  EXPECT_EQ(job.probe(no_echo_on("mlx5_0:1")), "warning: n2: mlx5_0:1 gets no reply [port-unreachable]");
  EXPECT_EQ(next_probe(job.course), job.look.time + 60s);
  job.pass(60s);
  EXPECT_FALSE(job.would_act());
  EXPECT_EQ(job.probe(no_echo_on("mlx5_0:1")), "");
  EXPECT_TRUE(job.would_act());
  job.look.holdings = Holdings{true};
  job.pass(30s);
  EXPECT_FALSE(job.would_act()) << "it has closed the device";
  EXPECT_EQ(job.probe({}), "n2: mlx5_0:1 gets RDMA replies again, after about 90 s");
  EXPECT_EQ(next_probe(job.course), Time::max());
}

TEST(Watching, ACongestedFabricIsProbedOnlyAFewTimesAnHour) {
  WatchedJob job;
  int probes = 0;
  for (Duration time{}; time < 24h; time += sample_interval) {
    job.look.signs[0].timeouts += 5;
    EXPECT_EQ(job.pass(sample_interval), "");
    if (next_probe(job.course) > job.look.time) continue;
    ++probes;
    EXPECT_EQ(job.probe({}), "");
  }
  EXPECT_GE(probes, 24);
  EXPECT_LE(probes, 6 * 24);
  EXPECT_TRUE(has_part(job.answer(Ending::failed), "no sign of a fabric fault"));
}

TEST(Watching, LinksAreASwitchsOnlyIfAllOfTheJobsThereAreLost) {
  WatchedJob job;
  job.course.leaves = {{0, "leaf1"}, {1, "leaf1"}, {2, "leaf1"}};
  job.look.signs[0].is_active = false;
  job.pass(1s);
  job.course = with_report(job.course, 0, job.lookout.run, job.look.time);
  EXPECT_TRUE(has_part(job.answer(Ending::failed), "n[1-2]: mlx5_0:1 lost its link"));
  job.course.leaves[2] = "leaf2";
  EXPECT_TRUE(has_part(job.answer(Ending::failed), "n[1-2]: all of the job's links to switch leaf1 went down"));
}

TEST(Watching, AProbeSpeaksForANodeWhoseWatcherHasGone) {
  const Grouped<Finding> down{{checks::link_down.finding({.port = "mlx5_0:1"}), RankSet::of(1)}};
  for (const bool was_down_at_start : {false, true}) {
    WatchedJob job;
    job.course.nodes.erase(1);
    job.course.has_died = true;
    if (was_down_at_start) job.course.lost_before = {{1, "mlx5_0:1"}};
    job.probe(down);
    EXPECT_FALSE(job.would_act());
    job.look.time += 62s;
    job.probe(down);
    EXPECT_EQ(job.would_act(), !was_down_at_start);
  }
}

TEST(Watching, ALaterWatcherOfTheNodeAddsToWhatIsKnown) {
  WatchedJob job;
  job.look.signs[0].is_active = false;
  job.pass(1s);
  job.look.signs[0].is_active = true;
  job.pass(40s);
  job.lookout = first_lookout(job.lookout.ports, job.look);
  EXPECT_EQ(job.pass(1s), "");
  EXPECT_TRUE(has_part(job.answer(Ending::failed), "the fabric is the likely cause"));
  job.look.signs[0].is_active = false;
  EXPECT_TRUE(has_part(job.pass(1s), "has lost its link"));
  job.pass(60s);
  EXPECT_TRUE(job.would_act());
  job.course = without_watchers(job.course, RankSet::of(1));
  EXPECT_FALSE(job.would_act()) << "its step has ended";
}

TEST(Watching, PeersTimeoutsCallForNoProbeWhileALinkMayOnlyBeFlapping) {
  WatchedJob job;
  job.look.signs[0].is_active = false;
  job.pass(1s);
  NodeRun peer = job.course.nodes.at(0);
  ++peer.suspicions;
  job.course = with_report(job.course, 0, peer, job.look.time);
  EXPECT_GE(next_probe(job.course), job.look.time + lasting_loss);
}

TEST(Watching, AStepsWordGoesBeforeTheJobsAndThatBeforeTheSites) {
  Course course;
  EXPECT_EQ(order_on_fault(course, std::nullopt, std::nullopt).action, OnFault::tell);
  EXPECT_FALSE(order_on_fault(course, std::nullopt, OnFault::requeue).is_own_request);
  EXPECT_EQ(order_on_fault(course, OnFault::tell, OnFault::requeue).action, OnFault::tell);
  course.nodes[3].on_fault = parse_on_fault("sigusr1");
  EXPECT_EQ(order_on_fault(course, OnFault::cancel, OnFault::requeue).action, OnFault::usr1);
  for (const char* bad : {"", "KILL", "SIGtell", "10"}) EXPECT_FALSE(parse_on_fault(bad)) << bad;
}

TEST(Watching, ARenamedDeviceKeepsItsLinkAndARemovedOneDoesNot) {
  const Tree tree;
  tree.file("sys/class/infiniband/bnxt_re0/ports/1/state", "4: ACTIVE\n");
  tree.file("sys/class/infiniband/bnxt_re0/ports/1/hw_counters/to_retransmits", "12\n");
  tree.file("sys/class/infiniband/bnxt_re0/ports/1/hw_counters/max_retry_exceeded", "2\n");
  tree.file("sys/class/infiniband_verbs/uverbs3/ibdev", "roce0\n");
  const SignFiles files{tree.path(""), {.device = "bnxt_re0", .device_file = "/dev/infiniband/uverbs3"}};
  std::filesystem::rename(tree.path("sys/class/infiniband/bnxt_re0"), tree.path("sys/class/infiniband/roce0"));
  EXPECT_EQ(files.read().is_active, true);
  EXPECT_EQ(files.read().timeouts, 12U);
  EXPECT_EQ(files.read().give_ups, 2U);
  std::filesystem::remove_all(tree.path("sys"));
  EXPECT_EQ(files.read().is_active, false);
}

}  // namespace
}  // namespace fabric_check
