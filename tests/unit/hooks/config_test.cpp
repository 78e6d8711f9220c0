#include <sys/stat.h>
#include <unistd.h>

#include "core/store/config_file.hpp"
#include "tests/support/tree.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check {
namespace {

using namespace std::chrono_literals;

Config parsed(std::string_view text, std::string_view node = "gpu002") {
  return parse_config(text, "site.toml", node).value();
}

std::string error_of(const Result<Config>& config) { return config ? "accepted" : config.error(); }
std::string error_in(std::string_view text) { return error_of(parse_config(text, "site.toml", "gpu002")); }

TEST(Config, AnEmptyFileGivesTheDefaults) {
  const Config config = parsed("# nothing\n");
  EXPECT_EQ(config.mode, Mode::enforce);
  EXPECT_EQ(config.timeout, 20s);
  EXPECT_EQ(config.max_drained.amount, 10);
  EXPECT_TRUE(config.max_drained.percent);
  EXPECT_EQ(config.boot_grace, 120s);
  EXPECT_EQ(config.tcp_ports.first, 0);
  EXPECT_FALSE(config.expect);
}

TEST(Config, ReadsEverySetting) {
  const Config config = parsed(R"(mode = "observe"
timeout = "30s"
max_drained = 4
allow_waiver = false
recheck_after = "2m"
probation = "1h"
metrics_file = "/var/lib/a.prom"
use_rdma_cm = true)");
  EXPECT_EQ(config.mode, Mode::observe);
  EXPECT_EQ(config.timeout, 30s);
  EXPECT_EQ(config.max_drained.amount, 4);
  EXPECT_FALSE(config.max_drained.percent);
  EXPECT_FALSE(config.allow_waiver);
  EXPECT_EQ(config.recheck_after, 120s);
  EXPECT_EQ(config.probation, 3600s);
  EXPECT_EQ(config.metrics_file, "/var/lib/a.prom");
  EXPECT_TRUE(config.through_rdma_cm);
}

TEST(Config, ReadsTheGraceAndARangeOfPorts) {
  EXPECT_EQ(parsed(R"(boot_grace = "0s")").boot_grace, 0s);
  for (const char* range : {"60001-60100", " 60001 - 60100 "}) {
    const PortRange ports = parsed(std::string{"tcp_ports = '"} + range + "'").tcp_ports;
    EXPECT_EQ(std::pair(ports.first, ports.last), std::pair(60001, 60100));
  }
  EXPECT_EQ(parsed("tcp_ports = '7000'").tcp_ports.last, 7000);
  for (const char* bad : {"7000", "''", "'1023-2000'", "'9-'", "'3000-2000'", "'60001-65536'", "'2000:3000'"}) {
    EXPECT_THAT(error_in(std::string{"tcp_ports = "} + bad), HasSubstr("site.toml:1: 'tcp_ports' must be a range"))
        << bad;
  }
}

TEST(Config, ANodeGetsItsLastExpectationAndAllItsIgnoredPorts) {
  const std::string text = R"([[nodes]]
hosts = "gpu[001-128]"
expect = { fabric = "roce", ports = 8, min_rate_gbps = 400 }
ignore = ["mlx5_bond_0"]
[[nodes]]
ignore = ["mlx4_0:2"]
expect = { fabric = "ib", min_rate_gbps = 2.5 }
hosts = "gpu002")";
  EXPECT_EQ(parsed(text, "gpu001").expect, (Expectation{Fabric::roce, 8, 400}));
  EXPECT_EQ(parsed(text).expect, (Expectation{Fabric::ib, 1, 2.5}));
  EXPECT_THAT(parsed(text).ignore, testing::ElementsAre("mlx5_bond_0", "mlx4_0:2"));
  EXPECT_FALSE(parsed(text, "gpu2").expect);
}

TEST(Config, AnErrorGivesItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\n\nmod = 1", "3: unknown key 'mod'; valid keys: mode, "},
      {"mode = 'Enforce'", "1: 'mode' must be one of enforce"},
      {"\nmode = enforce", "2: "},
      {"mode = 'off'\nmode = 'off'", "2: "},
      {"timeout = 20", "1: 'timeout' must be a time such as"},
      {"timeout = '4s'", "1: 'timeout' must be a time such as"},
      {"timeout = '1m'", "1: 'timeout' must be a time such as"},
      {"max_drained = '0%'", "1: 'max_drained' must be a count"},
      {"max_drained = '101%'", "1: 'max_drained' must be a count"},
      {"max_drained = 0.1", "1: 'max_drained' must be a count"},
      {"max_drained = -1", "1: 'max_drained' must be a whole number"},
      {"allow_waiver = 'no'", "1: 'allow_waiver' must be true or false"},
      {"metrics_file = 'a.prom'", "1: 'metrics_file' must be an absolute path"},
      {"[nodes]\nhosts = 'a'", "1: 'nodes' must be written as [[nodes]]"},
      {"\n[[nodes]]\nignore = []", "2: [[nodes]] needs 'hosts'"},
      {"[[nodes]]\nhosts = 'gpu[1-'", "2: "},
      {"[[nodes]]\nhosts = 'other'\nmode = 'off'", "3: unknown key 'mode'; valid keys: hosts, "},
      {"[[nodes]]\nhosts = 'other'\nexpect = { ports = 2 }", "3: 'expect' needs a 'fabric'"},
      {"[[nodes]]\nhosts = 'other'\nexpect = { fabric = 'ib', ports = 0 }", "3: 'ports' must be a whole number"},
      {"[[nodes]]\nhosts = 'other'\nexpect = { fabric = 'ib', min_rate_gbps = nan }", "3: 'min_rate_gbps' must be"},
      {"[[nodes]]\nhosts = 'other'\nignore = [\n'a',\n1]", "5: 'ignore' must be a list"},
      {"\n" + std::string(2000, '.'), "2: the line has more than 1000 dots"},
      {"a = " + std::string(100'000, '['), "1: "},
      {R"("a\u001b{}" = 1)", "1: unknown key 'a?{}'"}};
  for (const auto& [text, error] : cases) EXPECT_THAT(error_in(text), StartsWith("site.toml:" + error)) << text;
}

TEST(Config, TheLastRailsWinAndAreReadAsPeoplePasteThem) {
  const std::string text =
      "[[nodes]]\nhosts = 'gpu[001-002]'\nrails = ['mlx5_0']\r\n[[nodes]]\r\nhosts = 'gpu002'\r\n"
      "rails = [\r\n ' mlx5_1 ', # GPU 0\r\n 'mlx4_0:2',\r\n 'mlx5_1',\r\n]\r\n";
  EXPECT_THAT(parsed(text, "gpu001").rails, testing::ElementsAre("mlx5_0"));
  EXPECT_THAT(parsed(text).rails, testing::ElementsAre("mlx5_1", "mlx4_0:2"));
  EXPECT_TRUE(parsed(text, "gpu003").rails.empty());
  for (const char* bad : {"[]", "8", "'mlx5_0'", "['']", "['mlx5_0,mlx5_1']", "['mlx5_0 mlx5_1']", "[0]"}) {
    EXPECT_THAT(error_in(std::string{"[[nodes]]\nhosts = 'other'\nrails = "} + bad),
                StartsWith("site.toml:3: 'rails' must be a list of 1 to 64 devices or ports"))
        << bad;
  }
}

TEST(Config, AnEmptyListThatIsLaterATableIsRefused) {
  for (const char* text : {"nodes = []\n[[nodes]]\nhosts = 'a'", "nodes = []\n[nodes.expect]"})
    EXPECT_THAT(error_in(text), StartsWith("site.toml:")) << text;
}

TEST(Config, TheTimeoutIsReadHoweverTheFileWasSaved) {
  for (const char* text :
       {"timeout=\"7s\"", "\xEF\xBB\xBFtimeout = \"7s\"\r\n", "\ttimeout\t=\t'7s'  # was timeout = \"9s\"",
        "# timeout = \"9s\"\n\"timeout\" = \"07s\"\n\n", "mode = 'off'\r\ntimeout = '''7s'''", "timeout = '''\n7s'''",
        R"(timeout = "\u0037s")"}) {
    EXPECT_EQ(parsed(text).timeout, 7s) << text;
  }
}

TEST(Config, OnlyTheDefaultFileMayBeMissingAndOnlyARegularFileIsRead) {
  const Tree tree;
  EXPECT_TRUE(load_config(tree.path("none"), "n1", IfMissing::use_defaults));
  EXPECT_THAT(error_of(load_config(tree.path("none"), "n1", IfMissing::fail)), HasSubstr("none: No such file"));
  ASSERT_EQ(mkfifo(tree.path("pipe").c_str(), 0600), 0);
  EXPECT_THAT(error_of(load_config(tree.path("pipe"), "n1", IfMissing::fail)), HasSubstr("not a regular file"));
  tree.file("big", std::string(max_config_bytes, '#'));
  EXPECT_THAT(error_of(load_config(tree.path("big"), "n1", IfMissing::fail, Ownership::ignore)),
              HasSubstr("larger than the limit"));
}

TEST(Config, RootAloneRefusesAFileThatOthersCanWrite) {
  const Tree tree;
  tree.file("site", "");
  for (const auto& [mode, safe] : {std::pair{0644, true}, {0664, false}, {0646, false}}) {
    ASSERT_EQ(chmod(tree.path("site").c_str(), mode), 0);
    EXPECT_EQ(load_config(tree.path("site"), "n1", IfMissing::fail).has_value(), safe || geteuid() != 0);
    EXPECT_TRUE(load_config(tree.path("site"), "n1", IfMissing::fail, Ownership::ignore));
  }
}

}  // namespace
}  // namespace fabric_check
