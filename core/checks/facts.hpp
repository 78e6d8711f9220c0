// What checks are given. core/decide/ works it out from the rounds, so a check never has to tell which end is at fault.
#pragma once

#include "core/base/grouped.hpp"
#include "core/base/host_list.hpp"
#include "core/model/counters.hpp"
#include "core/model/hardware/port_detail.hpp"
#include "core/model/job/image.hpp"
#include "core/model/sighting.hpp"
#include "core/model/view.hpp"

namespace fabric_check {

// One machine. A job reports what is found here only if its fabric is RDMA.
struct Host {
  const Inventory& inventory;
  std::vector<const Port*> used_ports;
  CounterSample counters;  // The latest sample.

  // A file that the check `reads`, trimmed. Empty if it is missing or cannot be read.
  [[nodiscard]] std::string text(const std::string& path) const {
    const auto found = inventory.files.find(path);
    return found == inventory.files.end() ? "" : found->second;
  }
};

// What the task's image has for each of the job's ports on this node.
struct Image {
  std::vector<ImageVerbs> ports;
  std::string device_remedy;
};

// How one port's counters have risen lately.
struct PortEvents {
  std::string port;
  std::vector<CounterEvent> events;
  std::int64_t now = 0;
};

enum class Lack {
  spare_ports,   // Some are not Active, and others are.
  needed_ports,  // Some are not Active, and the job cannot do without them.
  any_port,
  expected_ports,  // Fewer are Active than the site expects, and the rest are Down or gone.
  expected_rate,
};

// What a group of identical nodes lacks on one fabric.
struct Shortfall {
  Lack lack = Lack::any_port;
  const NodeView& node;
  const RankSet& ranks;
  Fabric fabric = Fabric::tcp;
  std::vector<const PortView*> ports;  // The ports that are not Active, or are too slow.
  bool relied_on = false;              // The site expects the fabric there, or the node has passed on it.
  bool peers_active = false;           // At least half of the job's nodes have what these nodes lack.
  bool peers_have_more = false;        // At least half of the job's nodes have more Active ports than these nodes.
};

// An Active port of the job's fabric that could not be opened.
struct Denial {
  const NodeView& node;
  const PortView& port;
  const AccessError& error;
  bool harmless = false;  // Another port remains, and the job was not meant to have this one.
  bool unfit = false;     // No ordinary user could open it, and the node needs it.

  // After a boot, udev may have yet to make the device's file.
  [[nodiscard]] std::optional<Excuse> excuse() const {
    return node.boot_grace ? std::optional{Excuse::booting} : std::nullopt;
  }
};

// What all of the job's nodes say of themselves.
struct JobNodes {
  const Grouped<NodeView>& nodes;
  Fabric fabric = Fabric::tcp;
  bool asked = false;

  void for_each_ready_port(const auto& visit) const {
    for (const Group<NodeView>& group : nodes) {
      for (const PortView& port : group.value.ports) {
        if (port.ready_for(fabric)) visit(port, group.ranks);
      }
    }
  }
};

// An Active port that got no full-size echo from any partner.
struct DeadPort {
  int node = 0;
  const PortView* port = nullptr;
  RankSet partners;
  bool passes_small = false;
  bool has_witnesses = false;    // At least two healthy nodes get no reply from the port.
  bool fatal = false;            // Too few of the node's ports are left.
  std::optional<Excuse> excuse;  // Absent: the port has witnesses, and nothing else explains its silence.
};

// A node that shares no subnet with `others`.
struct NodeApart {
  int node = 0;
  RankSet others;
  bool fatal = false;  // No other finding reports the node's silence, so this one must refuse the job.
};

struct EchoLosses {
  const Hosts& hosts;
  Fabric fabric = Fabric::tcp;
  RankSet lossy;  // Nodes at either end of a lost ping.
  std::vector<DeadPort> dead_ports;
  std::vector<NodeApart> apart;
  std::vector<RankSet> cut_pairs;  // Pairs with no working path, where neither end can be blamed.
  bool cuts_pass_small = false;
  bool cuts_are_widespread = false;

  // The next two are set only if nothing above explains the losses.
  bool no_common_rail = false;
  // Ports that reach some partners but not all, each with its node.
  std::vector<std::pair<int, const PortView*>> partly_lost;
};

// Failed TCP connections, summed over the links that one cause explains.
struct ConnectionLoss {
  RankSet ranks;      // The nodes that the loss is blamed on.
  std::string which;  // For example, "from n1 and n3".
  bool blamed = false;
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  bool cut = false;    // On some link, no connection passed.
  bool large = false;  // On some link, connections opened but lost their large packets.
  std::string error;
};

struct DuplicateAddress {
  std::string address;
  RankSet ranks;
  bool on_bridge = false;
};

struct ConnectionLosses {
  Fabric fabric = Fabric::tcp;
  std::vector<ConnectionLoss> losses;
  std::optional<ConnectionLoss> firewall;  // No pair could connect, though Slurm's own messages pass.
  bool firewall_refuses = true;
  std::vector<DuplicateAddress> duplicates;
};

// A port's best figure, and the median of identical ports. `usual` is zero if there is too little to compare.
struct Compared {
  double own = 0;
  double usual = 0;

  [[nodiscard]] bool is_slow() const { return own < least_bandwidth_share * usual; }
};

// Flows or datagrams that a port has lost, in two rounds or more.
struct PathLoss {
  int lost = 0;
  int tried = 0;
  RankSet partners;     // The partners with which the port had losses.
  bool is_own = false;  // Only this port's pairs lose them.
};

// With `full`: what load has shown of one port.
struct PortFigures {
  const Hosts& hosts;
  std::string port;
  Compared gbps;
  Compared latency_us;
  Compared loopback_gbps;
  Compared loopback_gbps_over_time;  // The usual figure is the card's own earlier one.
  std::optional<PathLoss> flows;
  std::optional<PathLoss> datagrams;
};

// With `full`: the rails of all nodes.
struct JobPorts {
  const Hosts& hosts;
  const std::vector<MeasuredPort>& ports;
};

// One machine's GPUs, and the ways from them to its cards.
struct GpuPaths {
  const GpuLayout& layout;
  std::vector<const Port*> used_ports;
  // The PCI addresses of cards that were in use and are lost, or have no RDMA device.
  std::vector<std::string> lost_cards;
};

}  // namespace fabric_check
