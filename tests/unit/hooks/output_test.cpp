#include <nlohmann/json.hpp>

#include "core/report/json.hpp"
#include "core/report/metrics.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check {
namespace {

Verdict verdict_on(const std::string& device) {
  Finding finding = port_finding();
  finding.message = device;
  const Settlement node{{{.device = device, .rate_gbps = 200}, {.device = "spare", .state = PortState::down}},
                        {device + ":1"}};
  return {.outcome = Outcome::failed, .findings = {{finding, ranks("1")}}, .nodes = {{node, ranks("0-1")}}};
}

TEST(Metrics, GiveTotalsAndThisNodesPortsAndFindings) {
  const PortRecord port{.label = "mlx5_1:2",
                        .findings = {{"port-unreachable", Loss::rail}},
                        .counters = {{"link_downed", 4}, {"symbol_error", 90000}}};
  const History history{.ports = {port}, .verdicts = {{"ok", 12345678}}, .drains = 2};
  const std::string text = metrics_text(verdict_on("mlx5_0"), 1, history, 0.25, 1798209025);
  for (const char* line : {R"(verdicts_total{verdict="ok"} 12345678)", R"(verdicts_total{verdict="unknown"} 0)",
                           "drains_total 2", R"(last_verdict{verdict="failed"} 1)", R"(last_verdict{verdict="ok"} 0)",
                           "last_duration_seconds 0.25", "last_timestamp_seconds 1798209025",
                           R"(findings{code="link-down",severity="error",device="mlx5_0",port="1"} 1)",
                           R"(findings{code="port-unreachable",severity="warning",device="mlx5_1",port="2"} 1)",
                           R"(port_errors_total{device="mlx5_1",port="2",counter="symbol_error"} 90000)",
                           R"(port_drops_total{device="mlx5_1",port="2",counter="link_downed"} 4)",
                           R"(port_usable{device="mlx5_0",port="1",fabric="ib"} 1)",
                           R"(port_active{device="spare",port="1",fabric="ib"} 0)",
                           R"(port_rate_bytes_per_second{device="mlx5_0",port="1",fabric="ib"} 25000000000)"}) {
    EXPECT_THAT(text, HasSubstr(std::string{"\nfabric_check_"} + line + "\n"));
  }
  EXPECT_THAT(metrics_text(verdict_on("mlx5_0"), 0, history, 0, 0), testing::Not(HasSubstr("link-down")));
}

TEST(Metrics, ADevicesNameStaysInsideItsLabel) {
  EXPECT_THAT(metrics_text(verdict_on("a\"} 1\nup\\{}"), 0, {}, 0, 0),
              HasSubstr(R"(fabric_check_port_active{device="a\"} 1?up\\{}",port="1",fabric="ib"} 1)"));
}

TEST(Json, TextComesBackAsItWasAndNoControlByteIsPrinted) {
  const std::string text = "\"}],\\ \n\x1b[2J \xC3\xA9";
  const std::string json = result_json({.verdict = verdict_on(text)}, {"n1", "n2"});
  EXPECT_EQ(json.find_first_of("\x1b\xC3"), std::string::npos);
  const auto document = nlohmann::json::parse(json);
  EXPECT_EQ(document["findings"][0]["message"].get<std::string>(), text);
  EXPECT_EQ(document["nodes"][1]["ports"][0]["device"].get<std::string>(), text);
  EXPECT_TRUE(nlohmann::json::accept(verdict_json(verdict_on("\xFF\xFE"), {"n1", "n2"})));
}

}  // namespace
}  // namespace fabric_check
