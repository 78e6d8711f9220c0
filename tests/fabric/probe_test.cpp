// The probes on Soft-RoCE and on twins. probes.bats stages each suite's fault, and runs it as a job step of the
// ordinary user. Suites that swap addresses need two nodes. Twins leave out the tests with RdmaCm in their names.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <functional>
#include <thread>

#include "core/observe/sysfs/inventory_reader.hpp"
#include "core/probe/load/rc_meter.hpp"
#include "core/probe/open_port.hpp"
#include "core/probe/verbs/port_address.hpp"
#include "tests/unit/probe/waiting.hpp"

namespace fabric_check {
namespace {

using namespace std::chrono_literals;
using Datagrams = std::vector<std::string>;

const PortChoice by_ud{};
const PortChoice by_cm{.through_rdma_cm = true};

const Port& rail(std::size_t number) {
  static const Inventory inventory = read_inventory("").value();
  return inventory.ports.at(number);
}

template <typename Probe>
Probe opened(tl::expected<Probe, AccessError> probe) {
  if (!probe) throw std::runtime_error(probe.error().detail);
  return std::move(*probe);
}

template <typename Probe>
AccessError error_of(const tl::expected<Probe, AccessError>& probe) {
  return probe ? AccessError{.detail = "it opened"} : probe.error();
}

std::string slurm_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw std::runtime_error(fmt::format("{} is not set: run this through probes.bats", name));
  return value;
}

bool on_first_node() { return slurm_variable("SLURM_PROCID") == "0"; }

// Gives the other node's text, through the shared directory, and calls `work` while it waits.
std::string swap_text(
    const std::string& text, const std::function<void()>& work = [] {}) {
  static int swaps = 0;
  const std::string stem = fmt::format("swap-{}-{}-", slurm_variable("SLURM_JOB_ID"), ++swaps);
  EXPECT_TRUE(replace_file(stem + (on_first_node() ? "0" : "1"), text, 0644));
  Result<std::string> theirs = tl::unexpected<std::string>("nothing");
  work_until({}, work, [&] { return (theirs = read_file(stem + (on_first_node() ? "1" : "0"), 1024)).has_value(); });
  return theirs.value();
}

// Both nodes send a small datagram, then a full one and a small one again. Gives what came, sorted.
Datagrams cross(const Port& on, const PortChoice& choice, std::size_t expected, Duration linger = 0s) {
  const auto port = opened(open_port(on, choice));
  const std::string peer = swap_text(port->address());
  Datagrams received;
  const auto work = [&] { collect(*port, received); };
  for (const std::string& datagram : {std::string{"first"}, patterned(port->mtu()), std::string{"last"}}) {
    EXPECT_LE(port->send(peer, datagram), Sent::resolving);
  }
  work_until({port->fd()}, work, [&] { return received.size() >= expected; });
  work_until(
      {port->fd()}, work, [&] { return received.size() > expected; }, linger);
  swap_text("done", work);
  std::sort(received.begin(), received.end());
  return received;
}

Datagrams all_three() { return {patterned(rail(0).fabric == Fabric::ib ? 4096 : 1024), "first", "last"}; }

Measurement measure(const Port& port, Duration second_node_delay = 0s) {
  const auto meter = opened(open_meter(port, {}));
  const std::string peer = swap_text(meter->address());
  if (!on_first_node()) std::this_thread::sleep_for(second_node_delay);
  const Time began = Clock::now();
  meter->start(peer, on_first_node() ? Turn::first : Turn::second);
  while (!meter->result()) std::this_thread::sleep_for(20ms);
  const Measurement result = meter->result().value_or(Measurement{});
  fmt::print("{}: {:.0f} us, {:.1f} Mbit/s, in {} ms\n", port.label(), result.latency_us, result.gbps * 1000,
             (Clock::now() - began) / 1ms);
  swap_text("done");
  return result;
}

class MemlockLimit {
 public:
  explicit MemlockLimit(rlim_t bytes) {
    getrlimit(RLIMIT_MEMLOCK, &usual_);
    const rlimit lowered{bytes, usual_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_MEMLOCK, &lowered), 0);
  }
  ~MemlockLimit() { setrlimit(RLIMIT_MEMLOCK, &usual_); }

 private:
  rlimit usual_{};
};

// Opening the first rail gives this fault, for datagrams and for the meter.
void expect_fault(const PortChoice& choice, AccessFault fault, bool everybody, const std::string& detail) {
  for (const AccessError& error : {error_of(open_port(rail(0), choice)), error_of(open_meter(rail(0), {}))}) {
    EXPECT_EQ(name_of(error.fault), name_of(fault)) << error.detail;
    EXPECT_EQ(error.everybody, everybody);
    EXPECT_NE(error.detail.find(detail), std::string::npos) << error.detail;
  }
  EXPECT_EQ(file_closed_to_users(rail(0)).has_value(), everybody);
}

// Defines the tests NAME and NAMEThroughRdmaCm, which share a body and differ in `choice`.
#define TEST_BOTH_WAYS(suite, name)                        \
  void suite##name(const PortChoice& choice);              \
  TEST(suite, name) { suite##name(by_ud); }                \
  TEST(suite, name##ThroughRdmaCm) { suite##name(by_cm); } \
  void suite##name(const PortChoice& choice)

// First in the file, because libibverbs warns of a low limit only at its first call.
TEST_BOTH_WAYS(Healthy, TooLittleLockedMemoryIsNamed) {
  const MemlockLimit limit{0};
  expect_fault(choice, AccessFault::memlock, false, "limit of 0 KiB");
}

TEST_BOTH_WAYS(Healthy, BothRailsWorkUnder64KiBOfLockedMemory) {
  const MemlockLimit limit{65536};
  const auto other_rail = opened(open_port(rail(1), by_ud));
  EXPECT_EQ(cross(rail(0), choice, 3), all_three());
  EXPECT_TRUE(open_meter(rail(0), {}));
}

TEST(Roce, ALinkLocalGidAndAChosenPartitionWork) {
  Port port = rail(0);
  port.pkeys = {{0, 0xffff}};
  EXPECT_EQ(cross(port, {.gid_kind = GidKind::roce_v2_link_local, .pkey = 0x7fff}, 3), all_three());
}

TEST_BOTH_WAYS(Healthy, ABurstOfSixteenPingPairsLosesNothing) {
  const auto hub = opened(open_port(rail(0), choice));
  const auto sender = opened(open_port(rail(0), choice));
  const std::string peer = swap_text(hub->address());
  Datagrams received;
  const auto work = [&] { collect(*hub, received), collect(*sender, received); };
  for (int i = 0; i < 8; ++i) {
    for (DatagramPort* port : {hub.get(), sender.get()}) {
      port->send(peer, "ping");
      port->send(peer, patterned(port->mtu()));
    }
  }
  EXPECT_TRUE(work_until({hub->fd(), sender->fd()}, work, [&] { return received.size() == 32; })) << received.size();
  swap_text("done", work);
}

TEST(Roce, DeadAddressesAreUnreachableAndDelayNobody) {
  const auto port = opened(open_port(rail(0), by_ud));
  const std::string peer = swap_text(port->address());
  // Unused addresses of the lab's own rail.
  std::vector<std::string> dead;
  for (std::uint8_t host = 240; host < 248; ++host) {
    UdAddress address = parse_ud_address(peer).value_or(UdAddress{});
    address.at.gid.s6_addr[15] = host;
    EXPECT_EQ(port->send(dead.emplace_back(to_text(address)), "ping"), Sent::resolving);
  }
  port->send(peer, "ping");
  Datagrams received;
  const auto work = [&] { collect(*port, received); };
  const auto dead_are = [&](Sent state) {
    return std::all_of(dead.begin(), dead.end(), [&](const std::string& to) { return port->send(to, "") == state; });
  };
  work_until({port->fd()}, work, [&] { return port->send(peer, "ping") == Sent::done; });
  EXPECT_TRUE(dead_are(Sent::resolving));
  EXPECT_TRUE(work_until({port->fd()}, work, [&] { return !received.empty() && dead_are(Sent::unreachable); }));
  swap_text("done", work);
}

TEST(Healthy, RdmaCmAdmitsOnlyTheRightToken) {
  const auto port = opened(open_port(rail(0), by_cm));
  CmAddress peer = parse_cm_address(swap_text(port->address())).value_or(CmAddress{});
  ++peer.token;
  Datagrams received;
  const auto work = [&] { collect(*port, received); };
  EXPECT_TRUE(work_until({port->fd()}, work, [&] { return port->send(to_text(peer), "ping") == Sent::unreachable; }));
  swap_text("done", work);
  EXPECT_TRUE(received.empty());
}

TEST_BOTH_WAYS(Healthy, BadInputIsALocalFault) {
  const auto port = opened(open_port(rail(0), choice));
  EXPECT_EQ(port->send("nonsense", "ping"), Sent::local_fault);
  EXPECT_EQ(port->send(port->address(), patterned(port->mtu() + 1)), Sent::local_fault);
}

TEST(Healthy, TheMeterMeasuresNothingToABadAddress) {
  const auto meter = opened(open_meter(rail(0), {}));
  EXPECT_FALSE(meter->result());
  meter->start("nonsense", Turn::first);
  EXPECT_EQ(meter->result().value_or(Measurement{.gbps = 1}).gbps, 0);
}

TEST(Healthy, TheMeterWaitsForALatePeer) {
  const Measurement result = measure(rail(0), 600ms);
  EXPECT_GT(result.latency_us, 0);
  EXPECT_GT(result.gbps, 0);
  EXPECT_EQ(result.flows, 32);
  EXPECT_EQ(result.lost_flows, 0);
}

TEST(Healthy, ACardWritesToItself) {
  const auto meter = opened(open_meter(rail(0), {}));
  meter->start(meter->address(), Turn::alone);
  while (!meter->result()) std::this_thread::sleep_for(20ms);
  EXPECT_GT(meter->result().value_or(Measurement{}).gbps, 0);
}

// All 32 flows miss the bad path once in 70 times, so there are three tries.
TEST(BadPath, TheMeterLosesSomeFlowsOnThatRailOnly) {
  int lost = 0;
  for (int tries = 0; tries < 3; ++tries) lost += measure(rail(0)).lost_flows % 32;
  EXPECT_GT(lost, 0);
  EXPECT_EQ(measure(rail(1)).lost_flows, 0);
}

TEST(Throttled, TheMeterSeesTwoMegabitsOnThatRailOnly) {
  const double slow = measure(rail(0)).gbps;
  EXPECT_GT(slow, 0);
  EXPECT_LT(slow, 0.003);
  EXPECT_GT(measure(rail(1)).gbps, slow);
}

TEST_BOTH_WAYS(RdmaDropped, NothingCrossesThatRail) {
  EXPECT_EQ(cross(rail(0), choice, 0, 300ms), Datagrams{});
  EXPECT_EQ(cross(rail(1), by_ud, 3), all_three());
}

TEST(RdmaDropped, TheMeterMeasuresNothing) { EXPECT_EQ(measure(rail(0)).gbps, 0); }

TEST_BOTH_WAYS(LargeDropped, SmallDatagramsStillCross) {
  EXPECT_EQ(cross(rail(0), choice, 2, 200ms), (Datagrams{"first", "last"}));
}

TEST_BOTH_WAYS(RootOnly, IsNamed) {
  expect_fault(choice, AccessFault::mode, true, rail(0).device_file + " has mode 0600 and owner root:root");
  EXPECT_TRUE(open_port(rail(1), by_ud));
}

TEST_BOTH_WAYS(OtherGroup, IsNamed) {
  expect_fault(choice, AccessFault::mode, false, "mode 0660 and owner root:daemon");
  EXPECT_TRUE(open_port(rail(1), by_ud));
}

TEST_BOTH_WAYS(DeviceMissing, IsNamed) {
  expect_fault(choice, AccessFault::file_missing, true, rail(0).device_file);
  EXPECT_TRUE(open_port(rail(1), by_ud));
}

TEST_BOTH_WAYS(DeviceCgroup, IsNamed) { expect_fault(choice, AccessFault::cgroup, false, rail(0).device_file); }

TEST_BOTH_WAYS(NoProvider, IsNamed) {
  expect_fault(choice, AccessFault::library_missing, false,
               rail(0).fabric == Fabric::ib ? "libmlx5-rdmav" : "librxe-rdmav");
}

TEST_BOTH_WAYS(OldProvider, IsNamed) { expect_fault(choice, AccessFault::library_abi, false, "librxe-rdmav2.so"); }

}  // namespace
}  // namespace fabric_check
