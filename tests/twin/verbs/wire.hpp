// The switches: packets cross as Unix datagrams, and a thread takes them as a card would, while the program sleeps.
// Every function needs the lock.
#pragma once

#include <functional>
#include <string_view>

#include "tests/twin/verbs/objects.hpp"

namespace twin {

// A connected queue pair sends this much at once, standing for a train of packets.
inline constexpr std::size_t max_chunk_bytes = 65536;

struct Packet {
  enum class Kind { datagram, request, answer };
  Kind kind = Kind::datagram;
  std::uint32_t to_queue = 0;
  int largest_bytes = 0;  // Of any one packet of the train.
  ibv_wr_opcode opcode = IBV_WR_SEND;
  bool solicited = false;
  std::uint32_t immediate = 0;
  std::uint32_t key = 0;  // The Q_Key, or the remote key.
  std::uint32_t sequence = 0;
  std::uint64_t address = 0;
  std::size_t offset = 0;
  std::size_t total_bytes = 0;
  ibv_wc_status status = IBV_WC_SUCCESS;

  // transmit() fills in the rest.
  std::uint32_t from_queue = 0;
  int from_station = 0;
  int leaf = 0;
  bool uplink_cut = false;
  int mbit = 0;
  std::uint16_t pkey = 0;
  bool has_header = false;
  ibv_gid_type gid_type = IBV_GID_TYPE_IB;
  ibv_gid source{};
  ibv_gid destination{};
  int traffic_class = 0;
  int service_level = 0;
  int subnet = 0;
  bool is_forwarded = false;
};

const Port* port_of(const QueuePair& queue);

// Gives an errno.
int plug_in(QueuePair& queue);
void unplug(QueuePair& queue);
void transmit(const QueuePair& queue, const Path& path, Packet packet, std::string_view payload);
// Unless the queue pair is gone by then.
void at_time(Clock::time_point time, const QueuePair& queue, std::function<void(QueuePair&)> work);

// What the two kinds of queue pair do.
void send_datagram(QueuePair& queue, const Request& request);
void take_datagram(QueuePair& queue, const Packet& packet, std::string_view payload);
void send_connected(QueuePair& queue, Request request);
void take_connected(QueuePair& queue, const Packet& packet, std::string_view payload);

}  // namespace twin
