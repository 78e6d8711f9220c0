// Pings from one node's ports to another's, until every port at both ends has a partner.
#pragma once

#include <vector>

#include "core/exchange/machine.hpp"
#include "core/exchange/probing/ping.hpp"

namespace fabric_check {

Sent send_ping(const OpenPort& own, std::uint64_t own_token, const CardPort& target, std::uint64_t target_token,
               bool large);

class EchoTrial {
 public:
  // Without a `fabric`, it takes the kind that both offer, and tries nothing between InfiniBand subnets.
  EchoTrial(const Inspection& own, const Card& target, std::optional<Fabric> fabric);

  // One volley. False if a ping that matters could not leave, so that its silence must not count.
  bool ping(int volley);
  // Pings from each rail that has passed to the next, unless they are known to be joined. Each such pair gets one ping,
  // and another if `again`.
  void ping_across(bool again);

  void take_echo(const Ping& echo);
  // One more ping between two ports that have passed. False if there are none, or it could not leave.
  bool ping_again() const;

  [[nodiscard]] bool passed() const { return matched_own_ == own_ports_ && matched_target_ == target_ports_; }
  [[nodiscard]] bool carries_traffic() const { return matched_own_ != 0; }
  // Whether each port without a partner can be the partner of a degraded one.
  [[nodiscard]] bool loss_is_known() const;
  // Whether the likely partners at one position are known to be connected. If not, their echo may only be late.
  [[nodiscard]] bool in_order() const;
  [[nodiscard]] Across across() const;

  // Why a ping that matters could not leave in the last volley, if that was our own call's failure.
  [[nodiscard]] const std::optional<std::string>& fault() const { return fault_; }

  void describe(EdgeResult& result) const;
  // The target's ports that full-size echoes connect with any of these ports of ours, at once or through others.
  [[nodiscard]] PortMask reached_from(PortMask own_ports) const;
  [[nodiscard]] PortMask unmatched_ports() const { return own_ports_ & ~matched_own_; }

 private:
  struct Pair {
    const OpenPort* own = nullptr;
    const CardPort* target = nullptr;
    int first_volley = 0;
    bool likely = false;
    bool small = false;
    bool large = false;
    bool crosses = false;  // It was pinged only to learn whether two rails are joined.

    [[nodiscard]] PortMask own_bit() const { return port_bit(own->card.index); }
    [[nodiscard]] PortMask target_bit() const { return port_bit(target->index); }
    [[nodiscard]] bool level() const { return own->card.position >= 0 && own->card.position == target->position; }
  };

  void choose_first_partners();
  [[nodiscard]] bool is_worth_trying(const Pair& pair) const;
  [[nodiscard]] bool has_crossed() const;
  [[nodiscard]] Sent send(const Pair& pair, bool large) const;

  std::uint64_t own_token_;
  std::uint64_t target_token_;
  Fabric fabric_;
  int own_degraded_;
  int target_degraded_;
  std::vector<Pair> pairs_;
  PortMask own_ports_ = 0;
  PortMask target_ports_ = 0;
  PortMask matched_own_ = 0;
  PortMask matched_target_ = 0;
  PortMask own_with_likely_ = 0;
  PortMask target_with_likely_ = 0;
  PortMask own_with_route_ = 0;  // A ping has left from them.
  PortMask target_with_route_ = 0;
  std::optional<std::string> fault_;
};

}  // namespace fabric_check
