#include "core/observe/sysfs/counters.hpp"

#include "core/checks/check.hpp"
#include "core/checks/links/links.hpp"
#include "core/policy/ledger/records.hpp"
#include "tests/unit/observe/support.hpp"

namespace fabric_check {
namespace {

using CounterValues = std::map<std::string, std::uint64_t>;
constexpr std::int64_t noon = 1'000'000;

CounterSample sample_tree(const Tree& tree) {
  return read_counters(tree.root(), inventory_of(tree.root()).ports, noon);
}

CounterSample sample_at(std::int64_t time, const CounterValues& values) {
  return {.time = time, .boot_id = "first", .ports = {{"mlx5_0:1", values}}};
}

std::vector<CounterEvent> counter_events(const CounterSample& before, const CounterSample& after,
                                         const std::string& job) {
  History history{.ports = {{"mlx5_0:1"}}};
  std::vector<CounterEvent> risen;
  for (const CounterSample& sample : {before, after})
    history = with_sample(brought_up_to(history, {sample.boot_id}, sample.time), sample, job, risen);
  return risen;
}

// What is found after the counters rose from zero to `values`, in the `span` seconds up to `age` seconds ago.
std::string judged_rise(const CounterValues& values, std::int64_t span = 60, std::int64_t age = 0) {
  CounterValues zero = values;
  for (auto& [name, value] : zero) value = 0;
  std::vector<std::string> texts;
  for (const Finding& finding :
       judge_counter_events(counter_events(sample_at(noon - span, zero), sample_at(noon, values), ""), noon + age)) {
    EXPECT_EQ(finding.severity, Severity::warning);
    EXPECT_FALSE(finding.expected.empty() || finding.remedy.empty());
    texts.push_back(fmt::format("{} {} {}", finding.port, finding.code, finding.observed));
  }
  return join(texts, "; ");
}

TEST(Counters, OnlyReadableLinkCountersAreSampled) {
  const Tree tree;
  const std::string card = add_switched_card(tree);
  const std::string counters = card + "/infiniband/ibp19s0/ports/1/counters";
  tree.files(counters, {{"port_rcv_errors", "N/A (no PMA)"},
                        {"port_xmit_discards", "9"},
                        {"link_error_recovery", "18446744073709551615"}});
  tree.file(card + "/net/ib0/carrier_down_count", "4");
  tree.file("proc/sys/kernel/random/boot_id", "first");
  EXPECT_EQ(sample_tree(tree).boot_id, "first");
  EXPECT_EQ(sample_tree(tree).ports["ibp19s0:1"], (CounterValues{{"link_downed", 2}, {"symbol_error", 7}}));
  tree.file(counters + "/link_downed", "255");
  EXPECT_EQ(sample_tree(tree).ports["ibp19s0:1"]["carrier_down_count"], 4U);
}

TEST(Counters, SoftRoceUsesItsInterface) {
  const Tree tree;
  tree.port("rxe0", 1, "Ethernet");
  tree.files("sys/class", {{"infiniband/rxe0/parent", "eth1"},
                           {"net/eth1/carrier_down_count", "3"},
                           {"net/eth1/statistics/rx_crc_errors", "0"}});
  EXPECT_EQ(sample_tree(tree).ports["rxe0:1"], (CounterValues{{"carrier_down_count", 3}, {"rx_crc_errors", 0}}));
  tree.file("sys/class/infiniband/rxe0/ports/1/hw_counters/link_downed", "2");
  EXPECT_EQ(sample_tree(tree).ports["rxe0:1"]["link_downed"], 2U);
}

TEST(Counters, DownPortCountsOnlyIfItHadALink) {
  const Tree tree;
  const std::string port = tree.port("mlx5_0");
  tree.files(port, {{"state", "1: DOWN"}, {"counters/link_downed", "0"}, {"counters/symbol_error", "65535"}});
  EXPECT_TRUE(sample_tree(tree).ports.empty());
  tree.file(port + "/counters/link_downed", "1");
  EXPECT_EQ(sample_tree(tree).ports["mlx5_0:1"], (CounterValues{{"link_downed", 1}}));
}

TEST(CounterEvents, OnlyARiseWithinOneBoot) {
  const auto before = sample_at(10, {{"link_downed", 255}, {"symbol_error", 5}, {"port_rcv_errors", 900}, {"gone", 1}});
  auto after = sample_at(20, {{"link_downed", 255}, {"symbol_error", 8}, {"port_rcv_errors", 2}, {"new", 70}});
  EXPECT_EQ(counter_events(before, after, "42"),
            (std::vector<CounterEvent>{{10, 20, "mlx5_0:1", "symbol_error", 3, "42"}}));
  after.boot_id = "second";
  EXPECT_TRUE(counter_events(before, after, "42").empty());
}

TEST(CounterRules, ThreeRecentDropsAreAFlap) {
  EXPECT_EQ(judged_rise({{"link_downed", 1}}), "");
  EXPECT_EQ(judged_rise({{"link_downed", 2}, {"carrier_down_count", 2}}), "");
  EXPECT_EQ(judged_rise({{"carrier_down_count", 3}}), "mlx5_0:1 link-flapping 3 drops in 6 hours");
  EXPECT_EQ(judged_rise({{"link_downed", 3}}, 60, counter_history_seconds), "");
  EXPECT_EQ(judged_rise({{"link_downed", 5}}, 30 * counter_history_seconds), "");
}

TEST(CounterRules, DropsAddUpOverSamplesButNotOverPorts) {
  std::vector<CounterEvent> events;
  for (int i = 1; i <= 3; ++i) events.push_back({noon - i * 600L, noon - i * 500L, "mlx5_0:1", "link_downed", 1});
  EXPECT_EQ(judge_counter_events(events, noon).size(), 1U);
  events[0].port = "mlx5_1:1";
  EXPECT_TRUE(judge_counter_events(events, noon).empty());
}

TEST(CounterRules, ErrorsAreJudgedByRate) {
  EXPECT_EQ(judged_rise({{"symbol_error", 120}}), "");
  EXPECT_EQ(judged_rise({{"symbol_error", 121}}), "mlx5_0:1 link-errors symbol_error +121");
  EXPECT_EQ(judged_rise({{"symbol_error", 1000}}, 86400), "");
  EXPECT_EQ(judged_rise({{"symbol_error", 65535}, {"link_downed", 1}}), "");
  EXPECT_EQ(judged_rise({{"rnr_nak_retry_err", 9999}, {"port_xmit_discards", 9999}}), "");
}

}  // namespace
}  // namespace fabric_check
