// Whether a job is told that it ran over TCP.
#include "core/step/afterwards.hpp"

#include <gtest/gtest.h>

#include "core/base/text.hpp"
#include "core/store/baseline_file.hpp"
#include "tests/support/tree.hpp"

namespace fabric_check {
namespace {

constexpr std::uint64_t gibibyte = 1 << 30;

// A healthy minute on one port.
struct JobRun {
  JobRun() { now.time += 60; }

  void exchange_over_tcp() { now.traffic.ip_sent = now.traffic.ip_received = gibibyte; }
  std::string codes() const { return judge_traffic(start, now, end).value_or(Finding{.code = ""}).code; }

  Baseline start{.fabric = Fabric::ib, .ports = {"mlx5_0:1"}, .active = {"mlx5_0:1"}, .traffic = {.rdma = 0}};
  Baseline now = start;
  StepEnd end;
};

TEST(Afterwards, AJobOnTcpIsTold) {
  JobRun run;
  EXPECT_EQ(run.codes(), "");
  run.exchange_over_tcp();
  EXPECT_EQ(run.codes(), "ran-over-tcp");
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
      {"a day of monitoring", [](JobRun& run) { run.now.time += 86400; }},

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

TEST(Afterwards, ABaselineIsReadBackWhole) {
  const Tree folder;
  const JobRun run;
  ASSERT_TRUE(write_baseline_file(folder.path("watch"), run.start));
  EXPECT_EQ(read_baseline_file(folder.path("watch")).value(), run.start);
}

}  // namespace
}  // namespace fabric_check
