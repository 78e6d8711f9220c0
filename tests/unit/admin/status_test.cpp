// What the login node shows.
#include <gmock/gmock-matchers.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "core/base/moment.hpp"
#include "core/base/text.hpp"
#include "core/policy/jobs/refusal_count.hpp"
#include "core/report/json.hpp"
#include "core/report/recorded_job.hpp"
#include "core/report/status/status_json.hpp"
#include "core/report/status/status_page.hpp"
#include "core/report/status/status_rows.hpp"
#include "core/report/tables.hpp"
#include "core/report/tickets/ticket_output.hpp"
#include "tests/simulator/scheduler.hpp"

namespace fabric_check::simulator {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::int64_t today = 1'000'000;

class Status : public testing::Test {
 protected:
  [[nodiscard]] ClusterStatus status(std::optional<std::int64_t> since = {}) const {
    return cluster_status(pool_, jobs_, {}, today, since);
  }

  void add_job(std::uint32_t id, int refusals, bool pending) {
    QueuedJob job;
    for (; job.restarts < refusals; ++job.restarts)
      job.admin_comment =
          with_refusal(count_refusals(job), job, "down", {{"refused", today - 600, "link-down", "a:1", "n1"}}, true)
              .text();
    job.held_by_requeue = pending && refusals == 3;
    if (job.held_by_requeue) job.admin_comment = with_hold(JobNotes::parse(job.admin_comment), {.restarts = 2}).text();
    jobs_.push_back({.queued = job, .id = id, .pending = pending});
  }

  std::vector<PoolNode> pool_ = running_job(expand_hosts("n[0-19]").value(), 0).pool;
  std::vector<JobRecord> jobs_;
};

TEST_F(Status, AHealthyClusterIsOneLineWhateverElseIsDrained) {
  pool_[3] = {"n3", true, false, "fabric-check: says the admin"};
  pool_[4].comment = "rack 4 {fabric-check/1 fault/999000/link-down/a:1}";
  add_job(7, 1, false);
  EXPECT_EQ(status_lines(status()), Lines{"fabric-check: 20 nodes: no known fault; 2 more nodes may be drained; 1 "
                                          "refused job earlier, listed with --since"});
  EXPECT_TRUE(status().is_healthy());
  EXPECT_EQ(status(today - 601).items.size(), 1U);
  EXPECT_EQ(status(today - 599).items.size(), 0U);
}

TEST_F(Status, AFaultyNodeThatIsNotDrainedIsListedWithItsExcuse) {
  pool_[3].comment = "{fabric-check/1 faulty/999000/link-down/a:1/never-worked}";
  EXPECT_FALSE(status().is_healthy());
  EXPECT_THAT(join(status_lines(status()), "\n"), testing::ContainsRegex("faulty +n3 .*link-down.*'expect'"));
}

TEST_F(Status, ADrainedNodeThatIsDownIsListed) {
  pool_[3] = {"n3", false, true, "fabric-check: link-down a:1: observed Down, expected Active", today - 60};
  EXPECT_EQ(status().items.at(0).trouble, Trouble::drained);
  EXPECT_EQ(status().budget_left, 1);
}

TEST_F(Status, ANodeThatStillCountsAgainstTheBudgetIsNamed) {
  pool_[3].comment = "{fabric-check/1 drained/999000/link-down/a:1}";
  EXPECT_THAT(status_summary(status()), HasSubstr("1 more node may be drained, counting the recent drain of n3"));
}

TEST_F(Status, TheWorstComesFirstAndLikeNodesShareARow) {
  pool_[0].comment =
      "{fabric-check/1 fault/100000/link-down/a:1 fault/900000/link-down/a:1 fault/950000/link-down/a:1 "
      "fault/990000/link-down/b:1}";
  pool_[1] = {"n1", true, false, "fabric-check: link-down a:1: observed Down, expected Active", today - 7200};
  pool_[2].comment = "{fabric-check/1 probation/999000/port-unreachable/a:1}";
  pool_[5].comment = pool_[6].comment = "{fabric-check/1 degraded/740000/port-unreachable/b:1 working/0//a:1}";
  pool_[8].comment = "{fabric-check/1 switch/999970/switch-suspect/leaf3/n[8-11]}";
  pool_[9].comment = "{fabric-check/1 would-drain/999700/fabric-missing}";
  add_job(11, 1, true);
  add_job(12, 3, true);
  add_job(13, 1, true);
  Lines lines = status_lines(status());
  lines.pop_back();
  EXPECT_EQ(lines,
            aligned({{"STATE", "NODES", "PORT OR SWITCH", "FINDING", "AGE", "DETAIL"},
                     {"switch", "n[8-11]", "leaf3", "switch-suspect", "30s", "no RDMA gets past it"},
                     {"drained", "n1", "a:1", "link-down", "2h", "observed Down, expected Active"},
                     {"would-drain", "n9", "-", "fabric-missing", "5m", "left in service by mode observe"},
                     {"held", "n1", "a:1", "link-down", "10m", "job 12: refusal 3; until 'fabric-check release --all'"},
                     {"degraded", "n[5-6]", "b:1", "port-unreachable", "3d", "no traffic has passed on it since"},
                     {"probation", "n2", "a:1", "port-unreachable", "16m", "resumed, and not yet tried"},
                     {"refused", "n1", "a:1", "link-down", "10m", "jobs 11, 13: refusal 1; waiting"},
                     {"repeat", "n0", "b:1", "link-down", "2h", "3 faults; this is the latest"}}));
  EXPECT_FALSE(status().is_healthy());
  EXPECT_EQ(status().budget_left, 1);
  const auto json = nlohmann::json::parse(status_json(status()));
  EXPECT_EQ(json["items"].size(), 10U);
  EXPECT_EQ(json["items"][0]["switch"], "leaf3");
}

TEST_F(Status, TextFromDevicesStaysTextInThePageAndOnTheTerminal) {
  const std::string hostile = "\"><script>alert(1)</script>\x1b[2J&";
  pool_[1] = {"n1", true, false, "fabric-check: link-down " + hostile + ": observed " + hostile};
  pool_[2].comment =
      Comment{
          "",
          {{"degraded", 5, hostile, hostile}, {"working", 0, "", hostile + "2"}, {"switch", 5, "", hostile, hostile}}}
          .text();
  const std::string page =
      status_page(status(), pool_, {hostile, {{hostile, "n[0-3]"}, {"leaf2", "n[4-9]"}}, std::identity{}});
  EXPECT_THAT(page, HasSubstr("&#34;&#62;&#60;script&#62;alert(1)"));
  EXPECT_THAT(page, HasSubstr(">n[10-19]</h3>"));
  for (const char* raw : {"<script", "\x1b", "http:", "https:", "src="}) EXPECT_THAT(page, Not(HasSubstr(raw)));
  for (const std::string& line : status_lines(status())) EXPECT_EQ(line, printable(line));
}

TEST(Moments, AreAgesOrLocalTimes) {
  EXPECT_EQ(parse_moment("90m", today), today - 5400);
  EXPECT_EQ(parse_moment("7d", today), today - 604800);
  EXPECT_EQ(time_text(parse_moment("2026-03-01", today).value()), "2026-03-01 00:00:00");
  EXPECT_EQ(time_text(parse_moment("2026-07-01T14:05", today).value()), "2026-07-01 14:05:00");
  for (const char* bad : {"", "h", "-1h", "12", "yesterday", "2026-13-01", "2026-03-01x"})
    EXPECT_FALSE(parse_moment(bad, today)) << bad;
}

TEST(RecordedJobs, NameEachNodeAndCode) {
  EXPECT_TRUE(recorded_job(7, JobNotes::parse("project 7"), {}).result.verdict.findings.empty());
  const JobNotes notes = JobNotes::parse(
      "fabric-check: refusal 2: x {fabric-check/1 refused/5/link-down/a:1/n[1-2] refused/9/pair-unreachable//n[2-3]}");
  const RecordedJob job = recorded_job(7, notes, {{"event", 20, "link-errors", "b:1", "n9"}});
  Lines named;
  for (const auto& [finding, ranks] : job.result.verdict.findings)
    named.push_back(fold_hosts(hosts_of(job.hosts, ranks)) + " " + finding.code);
  EXPECT_EQ(named, (Lines{"n[1-2] link-down", "n[2-3] pair-unreachable", "n9 link-errors"}));
}

TEST(Tickets, ReadACardsVitalDataEvenIfItIsCutShort) {
  using namespace std::string_literals;
  const std::string data = "\x82\x0b\0ConnectX-7 \x90\x19\0PN\x06MCX755EC\2A6SN\x08MT2243XZ\x78"s;
  std::string whole = data;
  const CardIdentity card = parse_vital_data(whole);
  EXPECT_EQ(card.product + "|" + card.part_number + "|" + card.serial, "ConnectX-7|MCX755|MT2243XZ");
  for (; !whole.empty(); whole.pop_back()) EXPECT_TRUE(card.serial.starts_with(parse_vital_data(whole).serial));
}

TEST(Tickets, GiveTheLastKnownPlaceOfACardThatIsGone) {
  TicketFacts facts;
  facts.history.ports = {{.label = "mlx5_3:1",
                          .pci_address = "0000:3b:00.0",
                          .gone = true,
                          .standing = Standing::proven,
                          .fabric = Fabric::ib,
                          .model = "MT_1",
                          .far_end = Neighbour{"leaf\n7", "00ab", 12, today}}};
  const std::string text = join(ticket_lines({{.name = "n1", .ticket = make_ticket(facts)}}, today), "\n");
  EXPECT_THAT(text, HasSubstr("\"leaf?7\" port 12, GUID 0x00ab (last known, "));
  EXPECT_THAT(text, HasSubstr("0000:3b:00.0"));
}

}  // namespace
}  // namespace fabric_check::simulator
