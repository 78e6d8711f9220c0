// What a job's owner is told of its run.
#include "core/step/afterwards.hpp"

#include <gtest/gtest.h>

#include "core/base/text.hpp"
#include "core/store/watch_file.hpp"
#include "tests/support/tree.hpp"

namespace fabric_check {
namespace {

constexpr std::uint64_t gibibyte = 1 << 30;

// A healthy minute on one port.
struct JobRun {
  JobRun() {
    start.counters.ports["mlx5_0:1"] = {{"link_downed", 2}, {"symbol_error", 7}};
    now = start;
    now.counters.time += 60;
  }

  std::uint64_t& counter(const std::string& name) { return now.counters.ports["mlx5_0:1"][name]; }
  void exchange_over_tcp() { now.traffic.ip_sent = now.traffic.ip_received = gibibyte; }
  std::string codes() {
    std::vector<std::string> all;
    for (const Finding& finding : judge_run(start, now, end, told)) all.push_back(finding.code);
    return join(all, " ");
  }

  Watch start{.fabric = Fabric::ib, .ports = {"mlx5_0:1"}, .active = {"mlx5_0:1"}, .traffic = {.rdma = 0}};
  Watch now;
  StepEnd end{.speaks_of_tcp = true};
  Told told;
};

TEST(Afterwards, EachDropIsToldOnce) {
  JobRun run;
  EXPECT_EQ(run.codes(), "");
  run.now.active.clear();
  EXPECT_EQ(run.codes(), "link-dropped");
  EXPECT_EQ(run.codes(), "");
  run.now.active = run.start.active;
  run.counter("link_downed") += 1;
  EXPECT_EQ(run.codes(), "") << "the same drop, counted late";
  run.counter("link_downed") += 1;
  EXPECT_EQ(run.codes(), "link-dropped");
}

TEST(Afterwards, TheOddErrorIsToldOnlyToAJobThatFailed) {
  JobRun run;
  run.counter("symbol_error") += 1;
  EXPECT_EQ(run.codes(), "");
  run.end.failed = true;
  EXPECT_EQ(run.codes(), "errors-rose");
  run.end.failed = false;
  run.counter("symbol_error") += 5000;
  EXPECT_EQ(run.codes(), "errors-rose");
}

TEST(Afterwards, CountersThatWereResetHaveNotRisen) {
  JobRun run;
  run.end.failed = true;
  run.counter("link_downed") = run.counter("symbol_error") = 0;
  EXPECT_EQ(run.codes(), "");
}

TEST(Afterwards, AJobOnTcpIsToldOnce) {
  JobRun run;
  run.exchange_over_tcp();
  EXPECT_EQ(run.codes(), "ran-over-tcp");
  EXPECT_EQ(run.codes(), "");
}

TEST(Afterwards, TcpIsNotMentionedIfAnythingElseExplainsIt) {
  const std::map<std::string, void (*)(JobRun&)> excuses{
      {"it used RDMA too", [](JobRun& run) { run.now.traffic.rdma = gibibyte; }},
      {"RDMA is not counted", [](JobRun& run) { run.now.traffic.rdma.reset(); }},
      {"a download", [](JobRun& run) { run.now.traffic.ip_sent = 1 << 20; }},
      {"NFS", [](JobRun& run) { run.now.traffic.nfs = gibibyte; }},
      {"other storage",
       [](JobRun& run) {
         run.now.traffic.has_other_network_storage = true;
         run.end.file_bytes = gibibyte;
       }},
      {"a day of monitoring", [](JobRun& run) { run.now.counters.time += 86400; }},
      {"a shared node", [](JobRun& run) { run.end.speaks_of_tcp = false; }},
      {"it is meant", [](JobRun& run) { run.end.environment["FABRIC_CHECK_SLOW_PATH"] = "ok"; }}};
  for (const auto& [name, excuse] : excuses) {
    JobRun run;
    run.exchange_over_tcp();
    excuse(run);
    EXPECT_EQ(run.codes(), "") << name;
  }
}

TEST(Afterwards, NamesTheLikelySetting) {
  EXPECT_EQ(likely_tcp_setting({{"UCX_TLS", "tcp,self"}}), "UCX_TLS=tcp,self");
  EXPECT_EQ(likely_tcp_setting({{"UCX_NET_DEVICES", "eth0"}}), "UCX_NET_DEVICES=eth0");
  EXPECT_EQ(likely_tcp_setting({{"UCX_TLS", "^tcp"}, {"OMPI_MCA_btl", "^openib"}, {"UCX_NET_DEVICES", "mlx5_0:1"}}),
            "");
}

TEST(Afterwards, AWatchIsReadBackWhole) {
  const Tree folder;
  const JobRun run;
  ASSERT_TRUE(write_watch_file(folder.path("watch"), run.start));
  EXPECT_EQ(read_watch_file(folder.path("watch")).value(), run.start);
}

}  // namespace
}  // namespace fabric_check
