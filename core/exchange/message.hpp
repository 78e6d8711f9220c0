// What the nodes of a job say to each other. Every message may be repeated without effect.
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
  int index = 0;  // In the owner's profile.
  Fabric fabric = Fabric::ib;
  double rate_gbps = 0;
  std::string subnet;  // Ports with the same one are likely partners. Empty: not known.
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

// Where a node listens in one round. Whoever gets it probes its owner.
struct Card {
  std::uint64_t token = 0;
  std::vector<CardPort> ports;
  Listener listener;
  std::vector<CardMeter> meters;  // In the order of the job's rails.
  int degraded_ports = 0;         // Those of the job's network that are benched, Down or gone.
  bool lacks_rail = false;        // Some such port is not open, with or without a mark.
  FABRIC_CHECK_FIELDS(Card, token, ports, listener, meters, degraded_ports, lacks_rail);
};

// The job's first node, which launchers have every other node dial by name.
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
  std::optional<Plan> plan;  // start, verdict: gives the tree.
  int budget_ms = 0;         // start: report by then. report: some node of the subtree gives up then.
  std::optional<Card> card;
  std::optional<Launcher> launcher;
  std::vector<int> kept_ports;  // start, to settle: the sender's usable ports, by rail.
  bool ready = false;           // listening: every ping has been answered. report: the subtree has finished.
  PortMask reached_ports = 0;   // report: the parent's ports on whose rails the whole subtree works.
  std::optional<Summary> summary;
  std::optional<Verdict> verdict;
  std::string fault;  // listening: why an echo could not leave.
  FABRIC_CHECK_FIELDS(Message, kind, from, leader, round, plan, budget_ms, card, launcher, kept_ports, ready,
                      reached_ports, summary, verdict, fault);
};

inline constexpr int protocol_version = 2;
inline constexpr std::size_t max_message_bytes = 16 << 20;

// The nonce tells one check from any other that might use the same socket.
std::string encode_message(const Message& message, std::string_view nonce);
// Refuses another version or nonce, and any message that makes no sense in a job of `nodes` nodes.
tl::expected<Message, std::string> decode_message(std::string_view text, std::string_view nonce, int nodes);

}  // namespace fabric_check
