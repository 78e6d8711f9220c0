// What a node tells the others about itself. It holds no name or address, so that identical nodes share one profile.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/access.hpp"
#include "core/model/config.hpp"
#include "core/model/finding.hpp"
#include "core/model/inventory.hpp"
#include "core/model/job/path.hpp"
#include "core/model/providers.hpp"
#include "core/model/role.hpp"

namespace fabric_check {

// Bit N stands for Profile::ports[N].
using PortMask = std::uint64_t;
inline constexpr std::size_t max_ports = 64;
constexpr PortMask port_bit(std::size_t index) { return index < max_ports ? PortMask{1} << index : 0; }

struct PortFacts {
  std::string device;
  int number = 1;
  Fabric fabric = Fabric::ib;
  PortState state = PortState::active;
  LinkLayer link_layer = LinkLayer::unspecified;
  std::string physical_state;
  double rate_gbps = 0;
  int width = 0;
  int mtu = 0;
  std::string model;
  std::string firmware;
  std::vector<GidKind> gid_kinds;    // Ascending.
  std::vector<std::uint16_t> pkeys;  // In slot order.
  bool ignored = false;
  bool passed_before = false;
  double earlier_rate_gbps = 0;  // Set only if the port was faster when it passed before.
  std::optional<AccessError> access;
  std::string unprobed;  // Why the port could not be opened, if the cause is no evidence against it.

  PortUse use = PortUse::data;
  std::string network;        // Equal on the ports of one network, and on identical nodes.
  double full_rate_gbps = 0;  // The port's rate when all is well.
  int bus_order = 0;
  bool was_cabled = false;  // The port is Down, and still has an address.
  bool echoed = false;      // Another node has answered the port in some job.
  // No node has ever answered the port, and an earlier job waited for an echo on all of its nodes.
  bool unused = false;
  std::string degraded;       // The code of the finding with which the port was lost, if no traffic has passed since.
  std::string chip;           // As Port::chip. Empty: only its model is known.
  bool named = false;         // The site's `rails` name the port.
  bool in_variables = false;  // One of the job's variables names the port.
  int addresses = 0;          // How many GIDs of its best kind it has, if more than one.
  int address = 0;            // These two are as in Port, and come from the node's history.
  bool connects = false;
  FABRIC_CHECK_FIELDS(PortFacts, device, number, fabric, state, link_layer, physical_state, rate_gbps, width, mtu,
                      model, firmware, gid_kinds, pkeys, ignored, passed_before, earlier_rate_gbps, access, unprobed,
                      use, network, full_rate_gbps, bus_order, was_cabled, echoed, unused, degraded, chip, named,
                      in_variables, addresses, address, connects);

  [[nodiscard]] std::string label() const { return device + ":" + std::to_string(number); }
  [[nodiscard]] bool active() const { return state == PortState::active; }
  [[nodiscard]] bool has_link() const { return state >= PortState::init; }
  // Equal on cards that may stand in for each other.
  [[nodiscard]] const std::string& make() const { return chip.empty() ? model : chip; }
  // Whether the node's history or the site says that the port is one of the node's rails.
  [[nodiscard]] bool relied_on() const { return passed_before || named; }
  // Whether the port can do RDMA but does not seem meant for it, such as a management NIC.
  [[nodiscard]] bool incidental() const { return use != PortUse::data && use != PortUse::unplaced; }
  // The key that partition_for() takes if the job has chosen none. Zero if the port has no key.
  [[nodiscard]] std::uint16_t own_pkey() const {
    for (const std::uint16_t key : pkeys) {
      if ((key & full_member) != 0) return key;
    }
    return pkeys.empty() ? 0 : pkeys.front();
  }
  // A site that hands out devices as resources denies a job the others on purpose.
  [[nodiscard]] bool withheld() const { return access && access->fault == AccessFault::cgroup; }
};

// All limits of this size and above count as the same.
inline constexpr std::uint64_t ample_memlock = std::uint64_t{1} << 30;

struct Memlock {
  std::uint64_t task = ample_memlock;  // What a task would get.
  std::uint64_t hard = ample_memlock;  // What it can be raised to.
  FABRIC_CHECK_FIELDS(Memlock, task, hard);
};

// The node booted less than `boot_grace` ago, so a port that is not Active may still be training.
struct BootGrace {
  // By label. These ports have been Active since the boot, so the grace does not cover them.
  std::map<std::string, Fabric> lost_ports;
  FABRIC_CHECK_FIELDS(BootGrace, lost_ports);
};

// An open fault that an earlier check saw, long enough ago that seeing it now is a second check.
struct EarlierFault {
  std::string code;
  std::string port;
  FABRIC_CHECK_FIELDS(EarlierFault, code, port);
};

// All that a profile says, except for its ports.
struct HostFacts {
  std::optional<Expectation> expect;
  Memlock memlock;
  std::vector<Finding> findings;              // Findings about the host. They matter only to a job on RDMA.
  std::vector<std::string> bridge_addresses;  // The addresses of interfaces that lead to no other node.
  std::optional<Providers> providers;
  std::vector<EarlierFault> earlier_faults;
  bool would_change = false;  // In a job of identical nodes, this node would correct a variable or advise against one.
  bool has_stored_result = false;
  std::optional<BootGrace> boot_grace;
  // Set if an earlier job met a firewall. The value is the network that was open, or empty if none was.
  std::optional<std::string> known_firewall;
  bool observing = false;                    // The node will not store the result for the job's steps.
  bool told_unclear = false;                 // An earlier job was told that the node's network for jobs is unclear.
  std::vector<std::string> unmatched_rails;  // Names in the site's `rails` that no port has.
  std::vector<NamedPath> paths;              // The paths that the job's settings or the site's files name.
  bool operator==(const HostFacts&) const = default;

  [[nodiscard]] bool expects(Fabric fabric) const { return expect && expect->fabric == fabric; }
};

// What a node observed. A profile never changes once the node has sent it. A NodeView shows it for a choice of network.
struct Profile : HostFacts {
  std::vector<PortFacts> ports;
  std::vector<PortFacts> missing;  // Ports that have passed before, and whose devices are gone.
  FABRIC_CHECK_FIELDS(Profile, ports, missing, expect, memlock, findings, bridge_addresses, providers, earlier_faults,
                      would_change, has_stored_result, boot_grace, known_firewall, observing, told_unclear,
                      unmatched_rails, paths);
};

// These functions take a Profile or a NodeView, and look at both its present and its missing ports.

// Null if there is none.
auto port_where(const auto& node, const auto& holds) -> decltype(node.ports.data()) {
  for (const auto* ports : {&node.ports, &node.missing}) {
    if (const auto found = std::ranges::find_if(*ports, holds); found != ports->end()) return &*found;
  }
  return nullptr;
}

auto port_named(const auto& node, const std::string& label) {
  return port_where(node, [&](const PortFacts& port) { return port.label() == label; });
}

bool has_passed(const auto& node, Fabric fabric) {
  return port_where(
      node, [&](const PortFacts& port) { return port.fabric == fabric && port.passed_before && !port.ignored; });
}

// The node has had a fabric, or should have one, and none of those ports is Active.
bool has_lost_all_links(const auto& node) {
  const auto is_relied_on = [&](const PortFacts& port) {
    return !port.ignored && (port.passed_before || node.expects(port.fabric));
  };
  const auto works = [&](const PortFacts& port) { return is_relied_on(port) && port.active(); };
  return port_where(node, is_relied_on) != nullptr && std::ranges::none_of(node.ports, works);
}

}  // namespace fabric_check
