// How checks change a port's record.
#include "core/policy/ledger/ledger.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/node/own_profile.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/ledger/transitions.hpp"
#include "tests/simulator/made_machine.hpp"
#include "tests/unit/hooks/support.hpp"

namespace fabric_check::simulator {
namespace {

struct Remembering {
  Remembering() { machine.add_infiniband({.gbps = 200}); }

  void enter(const Verdict& verdict, bool with_peers = true) {
    const Hosts hosts = with_peers ? Hosts{"n0", "n1"} : Hosts{"n0"};
    const Profile profile = make_profile(machine.inventory, {}, history, now);
    history = enter_check(history, {hosts, verdict, profile, machine.inventory}, now).history;
  }

  void pass(bool with_peers = true, Outcome outcome = Outcome::ok, const std::string& unused = "") {
    Settlement own;
    for (const Port& port : machine.inventory.ports) {
      if (port.active() && port.label() != unused) own.usable.push_back(port.label());
    }
    enter({.outcome = outcome,
           .decider = 0,
           .choice = Choice{machine.inventory.ports[0].fabric},
           .nodes = {{own, ranks("0")}}},
          with_peers);
  }

  void fail(const std::string& code, std::optional<Excuse> excuse, int rank = 0) {
    const Action action = !excuse ? Action::drain : excuse == Excuse::outage ? Action::none : Action::mark;
    enter({.outcome = Outcome::failed,
           .rulings = {{{port_finding(code), Loss::node, action, excuse}, RankSet::of(rank)}}});
  }

  [[nodiscard]] std::string passed() const {
    std::vector<std::string> labels;
    for (const PortRecord& port : history.ports) {
      if (port.has_passed()) labels.push_back(port.label);
    }
    return join(labels, " ");
  }

  // The fault that a check would be the second for, so much later.
  [[nodiscard]] std::string earlier_fault_after(std::int64_t seconds) const {
    const auto faults = make_profile(machine.inventory, {}, history, now + seconds).earlier_faults;
    return faults.empty() ? "" : faults.front().code;
  }

  MadeMachine machine{0};
  History history;
  std::int64_t now = 100 * day_seconds;
};

TEST(Ledger, OnlyAVerifiedPortCountsAsPassed) {
  Remembering node;
  node.machine.add_infiniband({}).state = PortState::down;
  const std::string management = node.machine.add_management_nic().label();
  node.pass(true, Outcome::unknown, management);
  node.pass(true, Outcome::failed, management);
  EXPECT_EQ(node.passed(), "");
  node.pass(true, Outcome::ok, management);
  EXPECT_EQ(node.passed(), "mlx5_0:1");
}

TEST(Ledger, ALoneManagementNicCountsOnceItHasReachedPeers) {
  Remembering node;
  node.machine.remove("mlx5_0:1");
  const std::string management = node.machine.add_management_nic().label();
  node.pass(false);
  EXPECT_EQ(node.passed(), "");
  node.pass();
  EXPECT_EQ(node.passed(), management);
}

TEST(Ledger, ASlowerRateBecomesNormalAfterAWeek) {
  Remembering node;
  node.pass();
  node.machine.port("mlx5_0:1").rate_gbps = 100;
  node.now += week_seconds;
  node.pass();
  EXPECT_EQ(node.history.ports.at(0).rate_gbps, 200);
  node.now += 1;
  node.pass();
  EXPECT_EQ(node.history.ports.at(0).rate_gbps, 100);
}

TEST(Ledger, ARenamedPortKeepsItsRecordAndARetiredOneIsForgotten) {
  Remembering node;
  node.machine.add_infiniband({});
  node.pass();
  node.machine.port("mlx5_0:1").device = "ibp1";
  node.pass(true, Outcome::unknown);
  EXPECT_EQ(node.passed(), "ibp1:1 mlx5_1:1");
  node.machine.take_down("mlx5_1:1");
  node.now += 30 * day_seconds;
  node.pass();
  EXPECT_EQ(node.passed(), "ibp1:1 mlx5_1:1");
  node.now += 1;
  node.pass();
  EXPECT_EQ(node.passed(), "ibp1:1");
}

TEST(Ledger, ARulingGoesIntoTheHistoryOfItsOwnNodeOnly) {
  Remembering node;
  node.fail("link-down", std::nullopt, 1);
  EXPECT_TRUE(node.history.ports.at(0).faults.empty());
  node.fail("link-down", Excuse::budget);
  EXPECT_EQ(node.history.ports.at(0).faults.at(0).excuse, Excuse::budget);
  EXPECT_EQ(node.history.drain, std::nullopt);
  node.fail("link-down", std::nullopt);
  EXPECT_EQ(node.history.drain, (OwnDrain{"link-down", "mlx5_0:1", node.now}));
  EXPECT_EQ(node.history.drains, 1U);
}

TEST(Ledger, ProbationsAddUpAndAreForgivenAfterAWeek) {
  Remembering node;
  for (const auto& [days, times] : {std::pair{0, 1}, {1, 2}, {7, 3}, {8, 1}}) {
    node.now += days * day_seconds;
    node.fail("port-unreachable", std::nullopt);
    EXPECT_EQ(node.history.probations, times);
  }
}

TEST(Ledger, AFirstCheckCountsFromAMinuteToADayLater) {
  Remembering node;
  node.fail("port-init", Excuse::second_check);
  node.now += 30;
  node.fail("port-init", Excuse::second_check);
  EXPECT_EQ(node.earlier_fault_after(29), "");
  EXPECT_EQ(node.earlier_fault_after(30), "port-init");
  EXPECT_EQ(node.earlier_fault_after(day_seconds), "");
  node.pass(false);
  EXPECT_EQ(node.earlier_fault_after(30), "");
}

TEST(Ledger, AnOutageTakesAFirstCheckBack) {
  Remembering node;
  node.fail("port-init", Excuse::second_check);
  node.fail("port-init", Excuse::outage);
  EXPECT_EQ(node.earlier_fault_after(60), "");
}

TEST(Ledger, ANodeAloneDoesNotClearWhatItsPeersSaw) {
  Remembering node;
  node.fail("port-unreachable", Excuse::second_check);
  node.pass(false);
  EXPECT_EQ(node.earlier_fault_after(60), "port-unreachable");
  node.pass();
  EXPECT_EQ(node.earlier_fault_after(60), "");
}

TEST(Ledger, RisesArePutDownToTheJobAndOnlyTheNewestAreKept) {
  History history{.ports = {{"mlx5_0:1"}}};
  const auto sample = [&](std::uint64_t drops, const std::string& job) {
    std::vector<CounterEvent> risen;
    history = with_sample(history, {static_cast<std::int64_t>(drops), "boot", {{"mlx5_0:1", {{"link_downed", drops}}}}},
                          job, risen);
    return risen;
  };
  EXPECT_TRUE(sample(5, "").empty());
  EXPECT_EQ(sample(7, "42"), (std::vector<CounterEvent>{{5, 7, "mlx5_0:1", "link_downed", 2, "42"}}));
  for (std::uint64_t drops = 8; drops <= 300; ++drops) sample(drops, "");
  EXPECT_EQ(rises_in(history).size(), max_rises_of_a_port);
  EXPECT_EQ(rises_in(history).back().time, 300);
}

TEST(Ledger, TheManualShowsTheTableOfTransitions) {
  const std::string manual = read_file(SOURCE_DIR "/docs/architecture.md", 1 << 20).value();
  for (const char* event : names_of(PortEvent{})) {
    const Transition& transition = transition_of(from_name<PortEvent>(event).value());
    std::string row = fmt::format("| `{}` |", event);
    for (std::size_t from = 0; from < transition.to.size(); ++from)
      row += fmt::format(" {} |",
                         transition.to.at(from) == static_cast<Standing>(from) ? "-" : name_of(transition.to.at(from)));
    std::vector<std::string> closed;
    if (transition.closes_rail) closed.emplace_back("rail");
    if (transition.closes_own) closed.emplace_back("own");
    if (transition.closes_peers) closed.emplace_back("peers");
    row += fmt::format(" {} |", closed.empty() ? "-" : join(closed, ", "));
    EXPECT_NE(manual.find(row), std::string::npos) << row;
  }
}

}  // namespace
}  // namespace fabric_check::simulator
