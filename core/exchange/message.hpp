// The messages between the nodes of a job. Receiving a message twice has the same effect as receiving it once.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <vector>

#include "core/model/round.hpp"

namespace fabric_check {

struct CardPort {
  int index = 0;  // The port's index in its node's profile.
  Fabric fabric = Fabric::ib;
  double rate_gbps = 0;
  std::string subnet;  // Ports in the same subnet are likely partners. Empty if not known.
  std::string address;
  int mtu = 0;
  int position = -1;
  Bench bench = Bench::none;
  FABRIC_CHECK_FIELDS(CardPort, index, fabric, rate_gbps, subnet, address, mtu, position, bench);
};

struct Listener {
  std::vector<std::string> addresses;  // With prefix lengths.
  int port = 0;
  std::uint64_t token = 0;
  FABRIC_CHECK_FIELDS(Listener, addresses, port, token);
};

struct CardMeter {
  int rail = 0;
  std::string address;
  FABRIC_CHECK_FIELDS(CardMeter, rail, address);
};

// The addresses at which a node listens in one round. The node sends its card to each node that must probe it.
struct Card {
  std::uint64_t token = 0;
  std::vector<CardPort> ports;
  Listener listener;
  std::vector<CardMeter> meters;  // In the order of the job's rails.
  int degraded_ports = 0;         // How many degraded ports of the job's network are benched, Down or gone.
  bool lacks_rail = false;  // A rail of the job's network is benched or not Active, even one not marked as degraded.
  FABRIC_CHECK_FIELDS(Card, token, ports, listener, meters, degraded_ports, lacks_rail);
};

// The job's first node. MPI launchers make every other node connect to the first node by its host name.
struct Launcher {
  std::string name;
  Listener listener;
  FABRIC_CHECK_FIELDS(Launcher, name, listener);
};

enum class MessageKind { start, card, ask, listening, report, verdict };
constexpr auto names_of(MessageKind /*tag*/) {
  return std::array{"start", "card", "ask", "listening", "report", "verdict"};
}

struct Message {
  MessageKind kind = MessageKind::start;
  int from = 0;
  int leader = 0;
  int round = 0;
  std::optional<Plan> plan;  // start, verdict: the plan defines the tree.
  int budget_ms = 0;         // start: the time left to report. report: the time until a node of the subtree gives up.
  std::optional<Card> card;
  std::optional<Launcher> launcher;
  std::vector<int> kept_ports;  // start, to settle: the sender's usable ports, by rail.
  bool ready = false;           // listening: every ping has been answered. report: the subtree has finished.
  PortMask reached_ports = 0;   // report: the parent's ports whose rails work in the whole subtree.
  std::optional<Summary> summary;
  std::optional<Verdict> verdict;
  std::string fault;  // listening: why the sender could not send an echo.
  FABRIC_CHECK_FIELDS(Message, kind, from, leader, round, plan, budget_ms, card, launcher, kept_ports, ready,
                      reached_ports, summary, verdict, fault);
};

inline constexpr int protocol_version = 2;
inline constexpr std::size_t max_message_bytes = 16 << 20;

// The nonce separates this check's messages from those of any other check that uses the same socket.
std::string encode_message(const Message& message, std::string_view nonce);
// Rejects a message that has another version or nonce, or that is not valid in a job of `nodes` nodes.
tl::expected<Message, std::string> decode_message(std::string_view text, std::string_view nonce, int nodes);

}  // namespace fabric_check
