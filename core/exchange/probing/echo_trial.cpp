#include "core/exchange/probing/echo_trial.hpp"

#include <algorithm>
#include <bit>

namespace fabric_check {
namespace {

// Pings to another subnet start only in this volley. Such a ping may block a thread for seconds, so a healthy node
// should finish before it has to send one.
constexpr int first_unlikely_volley = 4;

PortMask lowest_of(PortMask ports) { return ports & (~ports + 1); }

bool are_both_in_use(const CardPort& ours, const CardPort& theirs) {
  return ours.fabric == theirs.fabric && ours.bench == Bench::none && theirs.bench == Bench::none;
}

Fabric common_kind(const Inspection& own, const Card& target) {
  for (const OpenPort& ours : own.ports) {
    const auto is_like = [&](const CardPort& theirs) { return are_both_in_use(ours.card, theirs); };
    if (std::ranges::any_of(target.ports, is_like)) return ours.card.fabric;
  }
  return Fabric::tcp;
}

}  // namespace

Sent send_ping(const OpenPort& own, std::uint64_t own_token, const CardPort& target, std::uint64_t target_token,
               bool large) {
  const int mtu = std::clamp(std::min(own.card.mtu, target.mtu), 0, UINT16_MAX);
  return own.port->send(target.address, encode_ping({.large = large,
                                                     .prober_port = static_cast<std::uint8_t>(own.card.index),
                                                     .target_port = static_cast<std::uint8_t>(target.index),
                                                     .prober_token = own_token,
                                                     .target_token = target_token,
                                                     .size = static_cast<std::uint16_t>(large ? mtu : 0),
                                                     .reply_address = own.card.address}));
}

EchoTrial::EchoTrial(const Inspection& own, const Card& target, std::optional<Fabric> fabric)
    : own_token_(own.token),
      target_token_(target.token),
      fabric_(fabric ? *fabric : common_kind(own, target)),
      own_degraded_(own.degraded_ports()),
      target_degraded_(target.degraded_ports) {
  for (const OpenPort& ours : own.ports) {
    for (const CardPort& theirs : target.ports) {
      if (theirs.fabric != fabric_ || !are_both_in_use(ours.card, theirs)) continue;
      const bool likely = may_be_one_subnet(ours.card.subnet, theirs.subnet);
      pairs_.push_back(
          {.own = &ours, .target = &theirs, .first_volley = likely ? 1 : first_unlikely_volley, .likely = likely});
    }
  }
  // Without a shared subnet, send no pings yet. The leader may still choose a subnet that both nodes are on.
  const auto is_likely = [](const Pair& pair) { return pair.likely; };
  if (!fabric && traits_of(fabric_).has_subnet_manager() && std::none_of(pairs_.begin(), pairs_.end(), is_likely))
    pairs_.clear();
  if (pairs_.empty()) fabric_ = Fabric::tcp;
  for (const Pair& pair : pairs_) {
    own_ports_ |= pair.own_bit();
    target_ports_ |= pair.target_bit();
  }
  choose_first_partners();
}

// Gives each port its own partner for the first volley. The best partner is in the same subnet and at the same
// position. The subnet matters more than the position.
void EchoTrial::choose_first_partners() {
  PortMask own_taken = 0;
  PortMask target_taken = 0;
  const auto take = [&](const auto& suits) {
    for (Pair& pair : pairs_) {
      if (!suits(pair) || (own_taken & pair.own_bit()) != 0 || (target_taken & pair.target_bit()) != 0) continue;
      pair.first_volley = 0;
      own_taken |= pair.own_bit();
      target_taken |= pair.target_bit();
    }
  };
  take([](const Pair& pair) { return pair.likely && pair.level(); });
  take([](const Pair& pair) { return pair.likely; });
  own_with_likely_ = own_taken;
  target_with_likely_ = target_taken;
  take([](const Pair& pair) { return pair.level(); });
  if (own_with_likely_ == 0) take([](const Pair& /*any*/) { return true; });
}

// Limits the addresses that a port tries. On some drivers an address that does not resolve delays the next address, and
// EFA may run out of address handles. Two ports that both lack a partner always try each other. Where addresses are
// costly, a port that lacks a partner tries only one of the ports that have a partner. On IP fabrics that try waits
// until an echo has crossed between rails, unless every port of the other node has a partner.
bool EchoTrial::is_worth_trying(const Pair& pair) const {
  const PortMask own_waiting = own_ports_ & ~matched_own_;
  const PortMask target_waiting = target_ports_ & ~matched_target_;
  const bool ours_waits = (pair.own_bit() & own_waiting) != 0;
  const bool theirs_waits = (pair.target_bit() & target_waiting) != 0;
  if (ours_waits == theirs_waits) return ours_waits;
  const FindsPeers finds_peers = traits_of(fabric_).finds_peers;
  if (finds_peers == FindsPeers::by_lid || (pair.likely && finds_peers == FindsPeers::by_ip)) return true;
  const auto is_first = [](PortMask bit, PortMask ports) { return (ports & (bit - 1)) == 0; };
  if (finds_peers == FindsPeers::by_ip && (ours_waits ? target_waiting : own_waiting) != 0 && !has_crossed())
    return false;
  return ours_waits ? is_first(pair.target_bit(), matched_target_) : is_first(pair.own_bit(), matched_own_);
}

Sent EchoTrial::send(const Pair& pair, bool large) const {
  const Sent sent = send_ping(*pair.own, own_token_, *pair.target, target_token_, large);
  if (pair.first_volley == first_unlikely_volley) pair.own->port->note_as_guess(pair.target->address);
  return sent;
}

bool EchoTrial::ping(int volley) {
  bool counts = true;
  fault_.reset();
  const bool may_cross = has_crossed();
  for (const Pair& pair : pairs_) {
    const PortMask own_waiting = pair.own_bit() & ~matched_own_;
    const PortMask target_waiting = pair.target_bit() & ~matched_target_;
    if ((volley < pair.first_volley && !may_cross) || !is_worth_trying(pair)) continue;
    const Sent small = pair.small ? Sent::done : send(pair, false);
    const Sent sent = std::max(small, send(pair, true));
    if (sent == Sent::done) {
      own_with_route_ |= pair.own_bit();
      target_with_route_ |= pair.target_bit();
    }
    // A guessed address with no route takes seconds to fail. So a guess delays the count of volleys only for a port
    // that has neither a likely partner nor a route.
    const bool best_hope = pair.likely || (own_waiting & ~(own_with_likely_ | own_with_route_)) != 0 ||
                           (target_waiting & ~(target_with_likely_ | target_with_route_)) != 0;
    if (best_hope && (sent == Sent::resolving || sent == Sent::local_fault)) counts = false;
    if (best_hope && sent == Sent::local_fault) fault_ = pair.own->port->fault();
  }
  return counts;
}

void EchoTrial::ping_across(bool again) {
  if (!traits_of(fabric_).carries_gpu_verbs) return;
  for (PortMask rest = matched_own_; std::popcount(rest) > 1; rest &= rest - 1) {
    const PortMask own = lowest_of(rest);
    const PortMask next_rail = reached_from(lowest_of(rest & ~own));
    if ((reached_from(own) & next_rail) != 0) continue;
    for (Pair& pair : pairs_) {
      if (pair.own_bit() != own || pair.target_bit() != lowest_of(next_rail)) continue;
      if (!std::exchange(pair.crosses, true) || again) static_cast<void>(send(pair, true));
    }
  }
}

bool EchoTrial::has_crossed() const {
  return std::ranges::any_of(pairs_, [](const Pair& pair) { return pair.crosses && pair.large; });
}

Across EchoTrial::across() const {
  if (std::ranges::none_of(pairs_, &Pair::crosses)) return Across::untried;
  return reached_from(lowest_of(matched_own_)) == matched_target_ ? Across::joined : Across::apart;
}

bool EchoTrial::ping_again() const {
  const auto passed = std::find_if(pairs_.begin(), pairs_.end(), [](const Pair& pair) { return pair.large; });
  return passed != pairs_.end() && send(*passed, false) == Sent::done;
}

void EchoTrial::take_echo(const Ping& echo) {
  if (echo.target_token != target_token_) return;
  for (Pair& pair : pairs_) {
    if (pair.own->card.index != echo.prober_port || pair.target->index != echo.target_port) continue;
    (echo.large ? pair.large : pair.small) = true;
    if (!pair.large) continue;
    matched_own_ |= pair.own_bit();
    matched_target_ |= pair.target_bit();
  }
}

bool EchoTrial::loss_is_known() const {
  // If rails are joined, a working port can find a partner on another rail. A degraded port then explains no loss.
  if (has_crossed()) return false;
  const PortMask own_lost = own_ports_ & ~matched_own_;
  const PortMask target_lost = target_ports_ & ~matched_target_;
  // The degraded ports of both nodes may be on the same rail. They then do not explain a loss on another rail.
  const auto may_be_new_loss = [&](const Pair& pair) {
    return (pair.likely || own_with_likely_ == 0) && (pair.own_bit() & own_lost) != 0 &&
           (pair.target_bit() & target_lost) != 0;
  };
  return std::ranges::none_of(pairs_, may_be_new_loss) && std::popcount(own_lost) <= target_degraded_ &&
         std::popcount(target_lost) <= own_degraded_;
}

void EchoTrial::describe(EdgeResult& result) const {
  result.fabric = fabric_;
  result.across = across();
  result.prober = {.probed = own_ports_, .lost = own_ports_ & ~matched_own_};
  result.target = {.probed = target_ports_, .lost = target_ports_ & ~matched_target_};
  result.subnets_differ = !passed() && own_with_likely_ == 0;
  result.routed = matched_own_ != 0 && own_with_likely_ == 0;
  for (const Pair& pair : pairs_) {
    if (!pair.small) continue;
    result.prober.small_only |= pair.own_bit() & result.prober.lost;
    result.target.small_only |= pair.target_bit() & result.target.lost;
  }
}

PortMask EchoTrial::reached_from(PortMask own_ports) const {
  PortMask reached = 0;
  for (bool grows = true; grows;) {
    grows = false;
    for (const Pair& pair : pairs_) {
      if (!pair.large || ((pair.own_bit() & own_ports) != 0) == ((pair.target_bit() & reached) != 0)) continue;
      own_ports |= pair.own_bit();
      reached |= pair.target_bit();
      grows = true;
    }
  }
  return reached;
}

bool EchoTrial::in_order() const {
  return std::all_of(pairs_.begin(), pairs_.end(), [&](const Pair& pair) {
    return pair.large || !pair.likely || !pair.level() || (reached_from(pair.own_bit()) & pair.target_bit()) != 0;
  });
}

}  // namespace fabric_check
