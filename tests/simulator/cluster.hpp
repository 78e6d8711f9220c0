// A job's nodes, their cabling and all that goes wrong with them, as plain data.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/exchange/message.hpp"
#include "core/exchange/timing.hpp"
#include "core/probe/meter.hpp"
#include "tests/simulator/scheduler.hpp"

namespace fabric_check::simulator {

using namespace std::chrono_literals;

// What a port is plugged into, which its own node cannot see.
struct Cable {
  int rail = 0;
  int island = 0;  // Ports reach each other only within one rail and one island.
  int lid = 0;     // Of two ports with one LID on a rail, the first gets the traffic.
  std::string subnet;
  bool dead = false;
  bool drops_large = false;
  bool drops_datagrams = false;     // It carries only connections.
  bool refuses_sends = false;       // Its driver does.
  std::optional<int> only_address;  // As Port::address: the one that its switch port passes.
  std::optional<int> dropped_class;
  Duration resolves_in{};
  Measurement speed{.latency_us = 2, .gbps = 190};
  double card_gbps = 200;
  int busy_measurements = 0;  // So many of its first ones give a tenth of that.
};

// A stretch of the simulation's time.
struct Span {
  Duration begin{};
  Duration end = Duration::max();

  [[nodiscard]] bool has(Time time) const { return Time{begin} <= time && time < Time{end}; }
};

enum class Ailment {
  dead,         // The port is Active and passes nothing.
  drops_large,  // It passes only small packets.
  down,
  vanished,    // Its device is gone.
  unreadable,  // It works, but reading its files fails.
};
constexpr auto names_of(Ailment /*tag*/) { return std::array{"dead", "drops-large", "down", "vanished", "unreadable"}; }

struct Episode {
  int port = 0;
  Ailment ailment = Ailment::dead;
  Span span;
};

struct Node {
  Profile profile;
  std::vector<Cable> cables;  // By port.
  std::vector<Episode> episodes;
  Duration inspection_takes{};
  bool runs_another_job = false;
  std::string layout = "usual";

  std::vector<std::string> addresses;
  std::vector<std::string> filtered_networks;  // It drops TCP that comes in on these.
  double reset_share = 0;
  bool drops_large_segments = false;
  std::map<std::string, std::vector<std::string>> hosts_file;  // Other names resolve rightly.

  std::optional<Duration> start = 0s;  // Absent: its helper never runs.
  bool host_down = false;              // Sends to it block before they fail.
  int version = protocol_version;
  Duration stall_start{};
  Duration stall_length{};

  Cable& cable_on(int rail);
  PortFacts& port_on(int rail);
  [[nodiscard]] bool suffers(int port, Ailment ailment, Time time) const;
};

enum class Mishap { reported_loss, unreported_loss, short_delay, long_delay, sender_dies, receiver_dies };
inline constexpr std::array all_mishaps{Mishap::reported_loss, Mishap::unreported_loss, Mishap::short_delay,
                                        Mishap::long_delay,    Mishap::sender_dies,     Mishap::receiver_dies};

struct Messaging {
  Duration cost = 2ms;  // A node takes its deliveries one after another.
  Duration jitter{};
  double reported_loss = 0;
  double unreported_loss = 0;
  bool reports_losses = true;     // Else a send to a node that is not running counts as delivered.
  std::map<int, Mishap> mishaps;  // By the number of the message, counted over the whole job.
};

struct Cluster {
  Job job;
  std::vector<Node> nodes;
  Timing timing{default_timeout, 1s};
  Messaging messaging;
  SchedulerState scheduler;  // A check that may drain acts on a copy.
  Duration controller_latency{};
  DrainBudget max_drained{100, true};
  std::vector<Span> outages;       // The whole fabric passes nothing.
  Duration dead_address_blocks{};  // How long it takes to learn that an address does not resolve.
  double failing_resolutions = 0;  // The share of attempts to resolve an address that time out, each by itself.
  std::uint64_t seed = 0;

  // Gives every node one more Active port. The rails of InfiniBand look alike and reuse each other's LIDs.
  void add_rail(Fabric fabric, double rate_gbps = 200);
  // Each node's ports go to the rails in an order of its own. They must all be of one kind.
  void shuffle_cables();
  // Every node has passed, and had echoes, on the ports that it has now.
  void remember_ports();
};

// Healthy nodes n0, n1 and so on, on one Ethernet network.
Cluster make_cluster(int nodes, int rails, Fabric fabric = Fabric::ib, std::uint64_t seed = 1);

}  // namespace fabric_check::simulator
