// What one machine has, as read from sysfs, a captured tree or pasted text. Empty or zero means "not known".
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/fields.hpp"
#include "core/base/names.hpp"
#include "core/model/fabric.hpp"
#include "core/model/hardware/gpu_layout.hpp"
#include "core/model/job/path.hpp"

namespace fabric_check {

enum class PortState { unknown, down, init, armed, active };
constexpr auto names_of(PortState /*tag*/) { return std::array{"unknown", "down", "init", "armed", "active"}; }

enum class LinkLayer { unspecified, infiniband, ethernet };
constexpr auto names_of(LinkLayer /*tag*/) { return std::array{"unspecified", "infiniband", "ethernet"}; }

// In rising order of preference. Two RoCE ports can talk only through GIDs of one kind.
enum class GidKind { infiniband, roce_v1, roce_v2_link_local, roce_v2_ipv6, roce_v2_ipv4 };
constexpr auto names_of(GidKind /*tag*/) {
  return std::array{"infiniband", "roce-v1", "roce-v2-link-local", "roce-v2-ipv6", "roce-v2-ipv4"};
}

struct Gid {
  int index = 0;
  GidKind kind = GidKind::infiniband;
  std::string value;  // As sysfs prints it: eight groups of four hex digits.
  std::string netdev;
  FABRIC_CHECK_FIELDS(Gid, index, kind, value, netdev);
};

inline constexpr std::uint16_t full_member = 0x8000;
constexpr std::uint16_t partition_of(std::uint16_t pkey) { return pkey & (full_member - 1); }

struct PartitionKey {
  int index = 0;
  std::uint16_t value = 0;
  FABRIC_CHECK_FIELDS(PartitionKey, index, value);
};

// One hop on the way from a card to the root complex.
struct PcieHop {
  std::string address;
  double speed_gts = 0;
  int width = 0;
  double supported_speed_gts = 0;  // The most that both ends of the hop support.
  int supported_width = 0;
};

struct BondMember {
  std::string name;
  bool carrier = true;
};

struct Port {
  std::string device;
  int number = 1;
  Fabric fabric = Fabric::ib;
  PortState state = PortState::unknown;
  LinkLayer link_layer = LinkLayer::unspecified;
  std::string physical_state;  // "LinkUp", "Polling", "Disabled"...
  double rate_gbps = 0;        // Stale on a port that is down.
  int width = 0;               // Lanes.
  int mtu = 0;                 // The active RDMA MTU, which only verbs and ibv_devinfo tell.
  std::optional<int> lid;
  std::optional<int> sm_lid;
  std::string manager_guid;         // The GUID of the subnet manager's port. Only root can ask for it.
  bool asked_for_manager = false;   // True if this check asked for the GUID. Otherwise the GUID is a remembered one.
  std::vector<Gid> gids;            // Filled slots only, by index.
  std::vector<PartitionKey> pkeys;  // Filled slots only, by index.
  std::string netdev;
  std::string driver;
  std::string model;  // Board id, else PCI ids, else adapter type: firmware compares only within one model.
  std::string firmware;
  std::string device_file;  // "/dev/infiniband/uverbs0"; empty if the kernel offers none.
  std::string local_cpus;   // A CPU list such as "0-15,32-47".
  std::string pci_address;
  bool virtual_function = false;
  std::vector<PcieHop> pcie;
  std::string guid;  // The card's GUID.
  // Equal on Ethernet devices that share one cable. Read only if some Active RoCE port has no IP address.
  std::string connector;
  std::string chip;  // PCI vendor and device: cards of one chip may stand in for each other, whatever their boards.
  std::vector<BondMember> bond_members;  // The members of the port's interface, if that is a bond.
  int address = 0;        // Which of the port's GIDs of one kind reaches other nodes. Libraries take the first.
  bool connects = false;  // The port reaches other nodes over connections, and not with datagrams.

  [[nodiscard]] std::string label() const { return device + ":" + std::to_string(number); }
  [[nodiscard]] bool active() const { return state == PortState::active; }
  [[nodiscard]] bool has_link() const { return state >= PortState::init; }
};

// A network interface that is administratively up and has an address. Loopback is left out.
struct Interface {
  std::string name;
  std::vector<std::string> addresses;  // "10.1.0.2/24"; IPv4 first; no link-local ones.
  int mtu = 0;
  bool carrier = true;
  bool default_route = false;
  bool host_local = false;  // The interface leads to no other node. A container or VM bridge is an example.
  bool bridge = false;
};

// A line of dat.conf.
struct DaplProvider {
  std::string name;
  std::string library;
  std::string device;  // An RDMA device, or for the RDMA-CM library a network interface.
  int port = 0;
};

// A file that exists and could not be read. What the inventory says about that part cannot be trusted.
struct Unread {
  std::string part;   // A device, or a port's label. Empty: any part may be affected.
  std::string cause;  // "PATH: cause"
};

struct Inventory {
  std::vector<Port> ports;                       // In natural order of device name, then by number.
  std::vector<Interface> interfaces;             // The default route's first.
  std::vector<Interface> link_local_interfaces;  // Interfaces that are up, and have only a link-local address.
  std::vector<std::string> driverless_cards;     // PCI addresses of RDMA cards that have no RDMA device.
  std::vector<DaplProvider> dapl;
  std::map<std::string, std::string> files;  // The files that checks ask for, by path. A missing file is left out.
  int arp_ignore = 0;
  bool gpus_lack_direct_rdma = false;
  std::vector<Unread> unread;
  std::optional<GpuLayout> gpus;  // Absent: not read. A check that a job waits for never reads the layout.
};

// The GID that a job should use on this port, or null.
const Gid* best_gid(const Port& port);

// Whether the port has a RoCE v2 GID from an IP address of its interface.
bool has_routable_gid(const Port& port);
// The port's GID of the `chosen` kind, or of its best kind if it has none of those. Port::address picks among several.
const Gid* gid_for(const Port& port, std::optional<GidKind> chosen);
// Null if that slot is empty.
const Gid* gid_at(const Port& port, int index);

// The port's GIDs of one kind, by index.
std::vector<const Gid*> addresses_of(const Port& port, GidKind kind);

// The GID that the path names. Null if the path names none, or names one that the port lacks.
const Gid* gid_on(const Path& path, const Port& port);

// Follows NCCL and NVSHMEM, which ignore a range that they cannot parse or that is of the other address family.
bool is_in_range(const Gid& gid, const std::string& range);

// Where routers join InfiniBand subnets, a port's second GID holds the LID by which other subnets reach the port. Null
// if the port has no such GID.
const Gid* forwarding_gid(const Port& port);

// The port's key for the `chosen` partition if it has one, and otherwise its first key. A full member's key comes
// before a limited member's. Null if the port has no key.
const PartitionKey* partition_for(const Port& port, std::optional<std::uint16_t> chosen);

// Equal on ports that are likely to reach each other: "PREFIX/SM-LID" and perhaps "/SM-GUID", or an IP network.
std::string subnet_of(const Inventory& inventory, const Port& port);
// Whether two results of subnet_of() agree in every part that both have.
bool may_be_one_subnet(std::string_view a, std::string_view b);

// The NAME in libNAME-rdmav34.so.
std::string provider_of(const Port& port);

// The network interface of a port, or null.
const Interface* interface_of(const Inventory& inventory, const Port& port);

}  // namespace fabric_check
