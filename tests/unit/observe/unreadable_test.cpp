// A file that cannot be read is not a file that is absent.
#include <sys/resource.h>

#include "core/base/system/fd.hpp"
#include "core/node/offline.hpp"
#include "core/observe/sysfs/snapshot.hpp"
#include "core/store/history_file.hpp"
#include "tests/unit/observe/support.hpp"

namespace fabric_check {
namespace {

// While it lives, the process can open only `spare` more files.
class FileShortage {
 public:
  explicit FileShortage(int spare) {
    getrlimit(RLIMIT_NOFILE, &usual_);
    const rlimit scarce{static_cast<rlim_t>(Fd{dup(STDERR_FILENO)}.get() + spare), usual_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &scarce);
  }
  FileShortage(const FileShortage&) = delete;
  FileShortage& operator=(const FileShortage&) = delete;
  ~FileShortage() { setrlimit(RLIMIT_NOFILE, &usual_); }

 private:
  rlimit usual_{};
};

class Unreadable : public testing::Test {
 protected:
  Unreadable() {
    tree_.port("mlx5_0");
    second_port_ = tree_.port("mlx5_1");
    std::filesystem::permissions(tree_.root(), std::filesystem::perms::all);
  }

  [[nodiscard]] Verdict check() const {
    std::list<LocalMachine> machines;
    machines.emplace_back(
        NodeContext{.read_inventory = [&](Partitions /*wanted*/) { return inventory_of(tree_.root()); },
                    .opens_devices = false,
                    .config = config_});
    return check_offline({.hosts = {"n1"}}, machines);
  }

  // No mode keeps root out.
  [[nodiscard]] std::string as_ordinary_user(const std::function<std::string()>& work) const {
    constexpr uid_t nobody = 65534;
    auto child = Child::fork([&] { return getuid() != 0 || setuid(nobody) == 0 ? work() : "still root"; });
    return child->finish(Clock::now() + std::chrono::minutes{1}).value();
  }

  [[nodiscard]] std::string outcome_without_access_to(const std::string& name) const {
    const auto usual = std::filesystem::status(tree_.path(name)).permissions();
    std::filesystem::permissions(tree_.path(name), std::filesystem::perms::none);
    std::string outcome = as_ordinary_user([&] {
      const Verdict verdict = check();
      return std::string{name_of(verdict.outcome)} +
             (verdict.verified() ? "" : ": " + verdict.findings[0].value.message);
    });
    std::filesystem::permissions(tree_.path(name), usual);
    return outcome;
  }

  Tree tree_;
  std::string second_port_;
  Config config_{.expect = Expectation{Fabric::ib, 2}};
};

TEST_F(Unreadable, ACardThatIsGoneIsAFault) {
  EXPECT_EQ(check().outcome, Outcome::ok);
  tree_.remove("sys/class/infiniband/mlx5_1");
  EXPECT_EQ(check().sightings.at(0).value.finding.code, "expect-ports");
}

TEST_F(Unreadable, RunningOutOfFilesAtAnyPointIsUnknown) {
  std::set<Outcome> outcomes;
  for (int spare = 1; spare < 20; ++spare) {
    const FileShortage shortage{spare};
    outcomes.insert(check().outcome);
  }
  EXPECT_EQ(outcomes, (std::set{Outcome::ok, Outcome::unknown}));
}

TEST_F(Unreadable, AClosedFileOrFolderIsUnknownAndIsNamed) {
  EXPECT_EQ(outcome_without_access_to(second_port_ + "/state"),
            "unknown: cannot read /" + second_port_ + "/state: Permission denied");
  for (const char* folder : {"sys", "sys/class", "sys/class/infiniband", "sys/class/infiniband/mlx5_1/ports"}) {
    EXPECT_TRUE(outcome_without_access_to(folder).starts_with("unknown: cannot read /sys")) << folder;
  }
}

TEST_F(Unreadable, ALabelOrAnIgnoredDeviceDoesNotStopTheCheck) {
  tree_.file("sys/class/infiniband/mlx5_1/fw_ver", "20.1");
  EXPECT_EQ(outcome_without_access_to("sys/class/infiniband/mlx5_1/fw_ver"), "ok");
  for (const char* ignored : {"mlx5_1", "mlx5_1:1"}) {
    config_ = {.ignore = {ignored}};
    EXPECT_EQ(outcome_without_access_to(second_port_ + "/state"), "ok") << ignored;
  }
}

TEST_F(Unreadable, ASnapshotIsRefusedRatherThanMadeWithoutTheFile) {
  std::filesystem::permissions(tree_.path(second_port_ + "/state"), std::filesystem::perms::none);
  EXPECT_EQ(as_ordinary_user([&] { return write_snapshot(tree_.root(), tree_.path("copy.tar.gz")).error(); }),
            "cannot read /" + second_port_ + "/state: Permission denied");
}

TEST_F(Unreadable, AHistoryIsNotTakenForDamaged) {
  const HistoryFile file{tree_.root(), "n1"};
  const auto count_a_drain = [](History history) {
    ++history.drains;
    return history;
  };
  ASSERT_TRUE(file.update(count_a_drain));
  {
    const FileShortage only_the_lock{1};
    EXPECT_FALSE(file.update(count_a_drain));
  }
  EXPECT_EQ(file.read().value().drains, 1U);
}

}  // namespace
}  // namespace fabric_check
