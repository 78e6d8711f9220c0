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
  CounterSample counters;  // The latest.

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

// What some like nodes lack on one fabric.
struct Shortfall {
  Lack lack = Lack::any_port;
  const NodeView& node;
  const RankSet& ranks;
  Fabric fabric = Fabric::tcp;
  std::vector<const PortView*> ports;  // Those that are not Active, or too slow.
  bool relied_on = false;              // The site expects the fabric there, or the node has passed on it.
  bool peers_active = false;           // At least half of the job's nodes have what these lack.
  bool peers_have_more = false;        // At least half of them have more Active ports than these.
};

// An Active port of the job's fabric that could not be opened.
struct Denial {
  const NodeView& node;
  const RankSet& ranks;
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
  bool has_witnesses = false;    // Two sound partners speak against it.
  bool fatal = false;            // Too few of the node's ports are left.
  std::optional<Excuse> excuse;  // Absent: it has witnesses, and nothing else explains the silence.
};

// It shares no subnet with these others.
struct NodeApart {
  int node = 0;
  RankSet others;
  bool fatal = false;  // Nothing else is said of its silence.
};

struct EchoLosses {
  const Hosts& hosts;
  Fabric fabric = Fabric::tcp;
  RankSet lossy;  // Nodes at either end of a lost ping.
  std::vector<DeadPort> dead_ports;
  std::vector<NodeApart> apart;
  std::vector<RankSet> cut_pairs;  // They have no working path, and neither end is to blame.
  bool cuts_pass_small = false;
  bool cuts_are_widespread = false;

  // These two are set only where nothing above tells more.
  bool no_common_rail = false;
  std::vector<std::pair<int, const PortView*>> partly_lost;  // By node: it reaches some partners, and not all.
};

// Failed TCP connections, summed over the links that one cause explains.
struct ConnectionLoss {
  RankSet ranks;      // The nodes that it is put down to.
  std::string which;  // "from n1 and n3", or the like.
  bool blamed = false;
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  bool cut = false;    // On some link, none passed.
  bool large = false;  // On some link, they opened and lost their large packets.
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

// A port's best figure, and the median of its like. That is zero if there is too little to tell.
struct Compared {
  double own = 0;
  double usual = 0;

  [[nodiscard]] bool is_slow() const { return own < least_bandwidth_share * usual; }
};

// Flows or datagrams that a port has lost, in two rounds or more.
struct PathLoss {
  int lost = 0;
  int tried = 0;
  RankSet partners;     // Those with which it lost any.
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
  std::vector<std::string> lost_cards;  // The PCI addresses of those that were in use, or have no RDMA device.
};

}  // namespace fabric_check
