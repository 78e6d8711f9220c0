// A twin's port, from its sysfs tree and from the lab's description of what it is plugged into.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace twin {

inline constexpr const char* wire_root = "/run/lab/wire";

// A router reaches a port at its LID plus this.
inline constexpr int first_forwarding_lid = 0x4000;

// Without its last newline; empty if there is no such file.
std::string file_text(const std::string& path);
long file_number(const std::string& path);

struct GidEntry {
  ibv_gid value{};
  ibv_gid_type type = IBV_GID_TYPE_IB;
  std::string netdev;

  [[nodiscard]] bool filled() const { return value.global.interface_id != 0; }
};

struct Cable {
  std::string network;  // Ports of different networks never meet.
  int station = 0;      // Its address there: on InfiniBand, the LID.
  int leaf = 0;
  bool uplink_cut = false;
  int mtu = 0;
  int largest_packet = 0;  // What its switch port passes. Negative: nothing.
  int mbit = 0;
  int card_mbit = 0;  // What the card itself can move, also to itself.
  int lost_per_mille = 0;
  bool has_bad_way = false;       // One connection in eight takes it. Pings are spared, so that a test has one outcome.
  bool needs_header = false;      // As a virtual function does.
  int table_slots = 0;            // Of GIDs, and on InfiniBand of partition keys.
  bool counts_header = true;      // In the length of a datagram that it receives.
  bool resolves_in_turn = false;  // One address at a time, as bnxt_re does.
  int lost_arps = 0;              // So many of a process's first requests for each address get no answer.
  bool refuses_datagrams = false;  // To make such a queue pair, as MANA does.
  bool drops_datagrams = false;
  int largest_send = 0;   // A longer one cannot be posted, as on a lane of Omni-Path. Zero: the MTU.
  int dropped_class = 0;  // These two: its switch port drops such packets. Zero: none.
  int dropped_level = 0;
  int first_gid = 0;  // It drops those from an earlier slot, as a port does that carries RoCE only on a VLAN.
  int subnet = 0;     // Only a router leads from one InfiniBand subnet of a network to another.
  int manager = 0;    // Its subnet manager's GUID.
};

struct Port {
  std::string directory;
  ibv_port_state state = IBV_PORT_DOWN;
  bool ethernet = false;
  Cable cable;

  // Both are empty past the end of the table.
  [[nodiscard]] std::optional<GidEntry> gid(int index) const;
  [[nodiscard]] std::optional<std::uint16_t> pkey(int index) const;
  [[nodiscard]] bool has_gid(const ibv_gid& value, ibv_gid_type type) const;

  mutable std::vector<std::optional<GidEntry>> known_gids;
  mutable std::vector<std::optional<std::uint16_t>> known_pkeys;
};

std::optional<Port> read_port(const ibv_device& device, int number);
// Null if there is no such port. Files are read again only after the lab has changed something. Hold the lock.
const Port* find_port(const ibv_device& device, int number);

// The station that answers for a RoCE address, if any does.
std::optional<int> find_neighbour(const std::string& network, const ibv_gid& address);

}  // namespace twin
