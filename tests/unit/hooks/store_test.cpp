#include <thread>

#include "core/store/history_file.hpp"
#include "core/store/result_file.hpp"
#include "tests/support/tree.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check {
namespace {

// These two files are never to be edited: every later release must load them.
const std::string version_1 = SOURCE_DIR "/tests/data/version-1";

History count_a_drain(History history) {
  ++history.drains;
  return history;
}

TEST(HistoryFile, StartsEmptyAndKeepsWhatIsWrittenForEachNode) {
  const Tree tree;
  const HistoryFile file{tree.path("new/state"), "n1"};
  EXPECT_EQ(file.read().value(), History{});
  ASSERT_TRUE(file.update(count_a_drain));
  EXPECT_EQ(file.read().value(), History{.drains = 1});
  EXPECT_EQ(HistoryFile(tree.path("new/state"), "n2").read().value(), History{});
}

TEST(HistoryFile, ConcurrentUpdatesLoseNothing) {
  const Tree tree;
  const HistoryFile file{tree.root(), "n1"};
  const auto count_five = [&] {
    for (int done = 0; done < 5;) done += file.update(count_a_drain) ? 1 : 0;
  };
  std::thread other{count_five};
  count_five();
  other.join();
  EXPECT_EQ(file.read().value().drains, 10U);
}

TEST(HistoryFile, ADamagedOrOversizedOneIsSetAside) {
  const std::string oversized = R"({"version":1,"data":{}})" + std::string(5 << 20, ' ');
  for (const std::string& text : {std::string{}, std::string{R"({"version":1,"data":{"dra)"}, std::string(64, '\0'),
                                  std::string{R"({"version":1,"data":{"drains":-1}})"}, oversized}) {
    const Tree tree;
    tree.file("history-n1.json", text);
    const HistoryFile file{tree.root(), "n1"};
    ASSERT_FALSE(file.read());
    EXPECT_THAT(file.read().error(), StartsWith(file.path()));
    ASSERT_TRUE(file.update(count_a_drain));
    EXPECT_EQ(file.read().value(), History{.drains = 1});
    EXPECT_EQ(std::filesystem::file_size(file.path() + ".damaged"), text.size() + 1);
  }
}

TEST(HistoryFile, ALaterVersionsIsLeftAlone) {
  const Tree tree;
  const std::string text = R"({"version":3,"data":[]})";
  tree.file("history-n1.json", text);
  const HistoryFile file{tree.root(), "n1"};
  const Result<> updated = file.update(count_a_drain);
  ASSERT_FALSE(updated);
  EXPECT_THAT(updated.error(), HasSubstr("another version"));
  EXPECT_EQ(read_file(file.path(), 100).value(), text + "\n");
}

TEST(HistoryFile, LivesOnInTheSpareDirectoryWhileItsOwnCannotBeWritten) {
  const Tree tree;
  tree.file("state", "a file where the directory should be");
  const HistoryFile file{tree.path("state"), "n1", tree.path("spare")};
  EXPECT_FALSE(HistoryFile(tree.path("state"), "n1").update(count_a_drain));
  ASSERT_TRUE(file.update(count_a_drain));
  EXPECT_EQ(file.read().value().drains, 1U);
  std::filesystem::remove(tree.path("state"));
  ASSERT_TRUE(file.update(count_a_drain));
  EXPECT_EQ(HistoryFile(tree.path("state"), "n1").read().value().drains, 2U);
  EXPECT_FALSE(std::filesystem::exists(tree.path("spare/history-n1.json")));
}

TEST(HistoryFile, Version1Loads) {
  const History expected{.ports = {{.label = "mlx5_0:1",
                                    .standing = Standing::linked,
                                    .passed = 2000,
                                    .fabric = Fabric::ib,
                                    .rate_gbps = 200,
                                    .rate_time = 1000,
                                    .counters = {{"link_downed", 3}},
                                    .rises = {{1000, 2000, "mlx5_0:1", "link_downed", 2, "7"}}},
                                   {.faults = {{"port-unreachable", Loss::node, Excuse::second_check, 1500, 1500}}}},
                         .boot_id = "boot",
                         .sampled = 2000,
                         .probations = 1,
                         .last_probation = 900,
                         .verdicts = {{"failed", 1}, {"ok", 40}},
                         .drains = 1};
  EXPECT_EQ(HistoryFile(version_1, "n1").read().value(), expected);
}

StoredResult refused_job() {
  const Settlement node{{{"mlx5_0", 1, PortState::down, LinkLayer::infiniband, Fabric::ib, 200}},
                        {"mlx5_1:1"},
                        {{.name = "UCX_NET_DEVICES", .value = "mlx5_1:1", .reason = "a rail is lost"}}};
  return {7,
          2000,
          1.5,
          "n[1-2]",
          {.outcome = Outcome::failed,
           .decider = 0,
           .choice = Choice{.fabric = Fabric::ib},
           .findings = {{port_finding(), ranks("1")}},
           .nodes = {{node, ranks("0-1")}},
           .coverage = "all pairs of 2 nodes",
           .sightings = {{{.finding = port_finding(), .twice = true}, ranks("1")}},
           .rulings = {{{port_finding(), Loss::node, Action::drain}, ranks("1")}},
           .actions = {"drained n2"}},
          {{1000, 2000, "mlx5_0:1", "link_downed", 2, "7"}}};
}

TEST(StoredResult, Version1Loads) { EXPECT_EQ(read_result(version_1, 7).value(), refused_job()); }

TEST(StoredResult, ReplacesThatOfAnEarlierRunAndCanBeRemoved) {
  const Tree tree;
  const std::string directory = tree.path("jobs");
  ASSERT_TRUE(write_result(directory, {.job = 7}));
  ASSERT_TRUE(write_result(directory, refused_job()));
  EXPECT_EQ(read_result(directory, 7).value(), refused_job());
  remove_result(directory, 7);
  EXPECT_FALSE(read_result(directory, 7));
  EXPECT_TRUE(list_directory(directory).empty());
}

TEST(StoredResult, OneThatIsCutShortOrOfALaterVersionIsRefused) {
  const std::string text = encode_result(refused_job());
  EXPECT_TRUE(decode_result(text));
  for (std::size_t size = 0; size < text.size(); size += 7) EXPECT_FALSE(decode_result(text.substr(0, size)));
  EXPECT_THAT(decode_result(R"({"version":3,"data":{}})").error(), HasSubstr("another version"));
}

TEST(StoredResult, PruningKeepsTheNewestWhateverTheirNumbers) {
  const Tree tree;
  auto time = std::filesystem::file_time_type::clock::now();
  for (const char* job : {"900", "901", "2", "3"}) {
    tree.file(job, "");
    std::filesystem::last_write_time(tree.path(job), time += std::chrono::seconds{1});
  }
  prune_results(tree.root(), 3);
  EXPECT_THAT(list_directory(tree.root()), testing::UnorderedElementsAre("901", "2", "3"));
}

}  // namespace
}  // namespace fabric_check
