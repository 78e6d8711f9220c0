// What a release stored opens whole: every key is read, and gives what that release made of it.
#include "core/base/codec.hpp"
#include "core/node/offline.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/records/comment.hpp"
#include "core/policy/records/job_marks.hpp"
#include "core/policy/records/node_marks.hpp"
#include "core/policy/records/recovery.hpp"
#include "core/report/json.hpp"
#include "core/store/config_file.hpp"
#include "core/store/history_file.hpp"
#include "core/store/migrations.hpp"
#include "tests/unit/observe/support.hpp"

namespace fabric_check {
namespace {

const std::string first_release = SOURCE_DIR "/tests/data/released/a9f0b6c";
const std::string second_release = SOURCE_DIR "/tests/data/released/5e5cabc";

std::string text_in(const std::string& release, const std::string& name) {
  return std::string{trim(read_file(release + "/" + name, 1 << 20).value())};
}

nlohmann::json json_in(const std::string& release, const std::string& name) {
  return nlohmann::json::parse(text_in(release, name));
}

// A later release may add to a document, and nothing else.
void expect_keeps(const nlohmann::json& released, const std::string& text) {
  for (const nlohmann::json& change : nlohmann::json::diff(released, nlohmann::json::parse(text))) {
    EXPECT_TRUE(change.at("op") == "add" && !change.at("path").get<std::string>().ends_with("/-")) << change;
  }
}

// Each value of a history of version 1 is found in the place that it has now.
void expect_whole_history(const std::string& release, const std::string& node) {
  SCOPED_TRACE(release + " " + node);
  const auto none = nlohmann::json::object();
  nlohmann::json old = json_in(release, "history-" + node + ".json").at("data");
  const auto take = [&](const char* key, const nlohmann::json& usual) {
    nlohmann::json value = old.value(key, usual);
    old.erase(key);
    return value;
  };
  History history = HistoryFile{release, node}.read().value();
  const auto record = [&](const std::string& label) { return record_named(history, label); };

  const nlohmann::json passed = take("passed", none);
  EXPECT_EQ(passed.size(), 2U);
  for (auto [label, port] : passed.get<std::map<std::string, nlohmann::json>>()) {
    EXPECT_TRUE(record(label).has_passed());
    port["passed"] = port.at("time");
    port.erase("time");
    expect_keeps(port, codec::write(record(label)).dump());
  }
  for (auto [label, port] : take("known_ports", none).get<std::map<std::string, nlohmann::json>>()) {
    EXPECT_EQ(record(label).has_echoed(), port.erase("echoed") == 1);
    expect_keeps(port, codec::write(record(label)).dump());
  }
  const nlohmann::json neighbours = take("neighbours", none);
  for (const auto& [label, far_end] : neighbours.items())
    EXPECT_EQ(codec::write(record(label).far_end.value()), far_end);
  const nlohmann::json sample = take("counters", none);
  EXPECT_EQ(history.boot_id, sample.at("boot_id"));
  EXPECT_EQ(history.sampled, sample.at("time"));
  for (const auto& [label, counters] : sample.at("ports").items())
    EXPECT_EQ(codec::write(record(label).counters), counters);
  const nlohmann::json active = take("seen_active", none).value("ports", none);
  for (const auto& [label, fabric] : active.items()) EXPECT_EQ(codec::write(record(label).active_as.value()), fabric);
  EXPECT_EQ(codec::write(rises_in(history)), take("events", nlohmann::json::array()));
  for (const nlohmann::json& mark : take("marks", nlohmann::json::array()))
    EXPECT_TRUE(contains(codec::write(marks_of(history)), mark)) << mark;
  if (const nlohmann::json suspicion = take("suspicion", {}); !suspicion.is_null()) {
    const OpenFault fault = record(suspicion.value("port", "")).faults.at(0);
    EXPECT_EQ(fault.code, suspicion.value("code", "port-init"));
    EXPECT_EQ(fault.first_check, suspicion.at("since"));
  }
  EXPECT_EQ(history.probations, take("times_blamed", 0));
  EXPECT_EQ(history.last_probation, take("last_blamed", 0));
  // These two say something only of a node that is drained.
  const nlohmann::json passes = take("passes_in_a_row", 0);
  EXPECT_EQ(history.drain.has_value(),
            take("maybe_drained", true).get<bool>() && !marks_of_kind(history.past, marks::fault).empty());
  if (history.drain) {
    EXPECT_EQ(history.drain->passes, passes);
  }
  expect_keeps(old, codec::write(history).dump());
}

TEST(Released, HistoriesOpenWhole) {
  expect_whole_history(first_release, "n1");
  for (const char* node : {"n1", "n2", "n3", "n4"}) expect_whole_history(second_release, node);
}

TEST(Released, AHistoryIsStoredInTheNewVersionAtItsFirstChange) {
  const Tree tree;
  tree.file("history-n4.json", text_in(second_release, "history-n4.json"));
  const HistoryFile file{tree.root(), "n4"};
  History expected = file.read().value();
  ++expected.verdicts["ok"];
  ASSERT_TRUE(file.update([&](const History& /*old*/) { return expected; }));
  EXPECT_EQ(json_in(tree.root(), "history-n4.json").at("version"), history_version);
  EXPECT_EQ(file.read().value(), expected);
}

TEST(Released, ALostCardsMarkDoesNotMoveToTheCardThatHasItsName) {
  nlohmann::json old = json_in(second_release, "history-n1.json");
  const Mark lost{"degraded", 1000, "card-missing", "mlx5_1:1", "0000:77:00.0"};
  old["data"]["marks"] = codec::write(Marks{lost});
  const History history = history_from_version_1(old.dump()).value();
  EXPECT_EQ(marks_of_kind(marks_of(history), marks::degraded), Marks{lost});
  EXPECT_EQ(std::ranges::count_if(history.ports,
                                  [](const PortRecord& port) { return port.has_passed() && port.faults.empty(); }),
            2);
}

TEST(Released, ADrainThatVersion1OnlySuspectedCostsNoCounts) {
  nlohmann::json old = json_in(second_release, "history-n2.json");
  old["data"].update({{"maybe_drained", true}, {"drains", 1}});
  const History history = in_step_with(history_from_version_1(old.dump()).value(), {"n2"}, 1798683200);
  EXPECT_EQ(history.drain, std::nullopt);
  EXPECT_EQ(rises_in(history).size(), 1U);
}

TEST(Released, StoredResultsOpenWhole) {
  for (const auto& [release, jobs] :
       {std::pair{first_release, std::vector{2, 3, 4}}, {second_release, {1, 2, 3, 4, 5, 6}}}) {
    for (const int job : jobs) {
      SCOPED_TRACE(release + " " + std::to_string(job));
      const StoredResult result = read_result(release, job).value();
      expect_keeps(json_in(release, std::to_string(job) + ".json"),
                   result_json(result, expand_hosts(result.hosts).value()));
      nlohmann::json old = json_in(release, std::to_string(job)).at("data");
      nlohmann::json& verdict = old.at("verdict");
      for (const char* list : {"faults", "blamed"}) {
        for (const nlohmann::json& fault : verdict.value(list, nlohmann::json::array())) {
          const auto is_it = [&](const Sighting& seen) {
            return codec::write(seen.finding) == fault.at("value").at("finding");
          };
          EXPECT_EQ(ranks_where(result.verdict.sightings, is_it).text(), fault.at("ranks"));
        }
      }
      const auto drains = [](const Ruling& ruling) { return ruling.action == Action::drain; };
      EXPECT_EQ(ranks_where(result.verdict.rulings, drains).text(), verdict.value("drained", ""));
      for (const char* moved : {"faults", "blamed", "drained"}) verdict.erase(moved);
      expect_keeps(old, codec::write(result).dump());
    }
  }
}

TEST(Released, MarksOpenWhole) {
  for (const std::string node : {"n2", "n4"}) {
    const std::string comment = text_in(second_release, "comment-" + node);
    const Marks marks = Comment::parse(comment).marks;
    EXPECT_EQ(Comment::parse(comment).text(), comment);
    History history = HistoryFile{second_release, node}.read().value();
    const Marks kept = marks_of(history);
    const Marks recovered = marks_of(with_marks({}, marks));
    for (const Mark& mark : marks) {
      if (mark.kind == marks::working) {
        EXPECT_TRUE(record_named(history, mark.port).has_passed()) << mark.port;
      } else {
        EXPECT_TRUE(contains(kept, mark) && contains(recovered, mark)) << mark.kind;
      }
    }
  }
  const JobNotes notes = JobNotes::parse(text_in(second_release, "admin-comment"));
  EXPECT_EQ(notes.refusals, 1);
  EXPECT_TRUE(notes.cause.starts_with("n4: mlx5_0:1 is Active"));
}

TEST(Released, SettingsOpenWhole) {
  using namespace std::chrono_literals;
  const Config config = parse_config(text_in(second_release, "fabric-check.toml"), "site.toml", "n2").value();
  EXPECT_EQ(std::tuple(config.timeout, config.recheck_after, config.probation, config.boot_grace),
            std::tuple(30s, 1s, 3600s, 90s));
  EXPECT_EQ(std::tuple(config.max_drained.amount, config.max_drained.percent), std::tuple(50, true));
  EXPECT_FALSE(config.allow_waiver || config.through_rdma_cm || config.warn_slow_path || config.auto_test.value());
  EXPECT_EQ(config.notify + " " + config.metrics_file, "/bin/true /var/lib/fabric-check/node.prom");
  EXPECT_EQ(config.policy.findings.at("link-flapping"), Gravity::note);
  EXPECT_EQ(config.expect, (Expectation{Fabric::ib, 1, 100}));
  EXPECT_EQ(config.ignore, std::vector<std::string>{"mlx5_9"});
  EXPECT_EQ(config.in_partition("training").policy.on_degraded, OnDegraded::refuse);
}

TEST(Released, SnapshotsOpenWhole) {
  for (const std::string& release : {first_release, second_release}) {
    const Tree tree;
    unpack(release + "/snapshot.tar.gz", tree);
    std::list<LocalMachine> machines;
    machines.emplace_back(
        NodeContext{.read_inventory = [&](Partitions /*wanted*/) { return inventory_of(tree.root()); },
                    .opens_devices = false,
                    .environment = {{"UCX_NET_DEVICES", "mlx9:1"}}});
    expect_keeps(json_in(release, "snapshot.json"), verdict_json(check_offline({.hosts = {"n2"}}, machines), {"n2"}));
    EXPECT_EQ(format_manifest(inventory_of(tree.root()).interfaces), read_file(tree.path(manifest_file), 1000).value());
  }
}

}  // namespace
}  // namespace fabric_check
