// Pings from one node's ports to another node's ports, until every port on both nodes has a partner.
#pragma once

#include <vector>

#include "core/exchange/machine.hpp"
#include "core/exchange/probing/ping.hpp"

namespace fabric_check {

Sent send_ping(const OpenPort& own, std::uint64_t own_token, const CardPort& target, std::uint64_t target_token,
               bool large);

class EchoTrial {
 public:
  // If `fabric` is absent, the trial uses a fabric that both nodes offer. It then sends no pings between InfiniBand
  // nodes that share no subnet.
  EchoTrial(const Inspection& own, const Card& target, std::optional<Fabric> fabric);

  // Sends one volley. Returns false if a necessary ping could not be sent. A missing echo then proves nothing.
  bool ping(int volley);
  // Pings from each working rail to the next rail, unless the two are known to be joined. Each such pair of ports gets
  // one ping, and another ping in each call with `again`.
  void ping_across(bool again);

  void take_echo(const Ping& echo);
  // Sends one more ping between two ports that have passed. Returns false if no ports have passed, or if the ping could
  // not be sent.
  bool ping_again() const;

  [[nodiscard]] bool passed() const { return matched_own_ == own_ports_ && matched_target_ == target_ports_; }
  [[nodiscard]] bool carries_traffic() const { return matched_own_ != 0; }
  // Whether degraded ports on the opposite node explain every port that has no partner.
  [[nodiscard]] bool loss_is_known() const;
  // Whether all likely partners at the same position are known to be connected. If not, an echo may just be late.
  [[nodiscard]] bool in_order() const;
  [[nodiscard]] Across across() const;

  // The error, if a call on this node failed to send a necessary ping in the last volley.
  [[nodiscard]] const std::optional<std::string>& fault() const { return fault_; }

  void describe(EdgeResult& result) const;
  // The target's ports that full-size echoes connect to any of `own_ports`, directly or through other ports.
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
    bool crosses = false;  // The pair was pinged to learn whether two rails are joined.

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
  PortMask own_with_route_ = 0;  // The ports from which a ping has been sent.
  PortMask target_with_route_ = 0;
  std::optional<std::string> fault_;
};

}  // namespace fabric_check
