#include "core/exchange/probing/bench_trial.hpp"

#include <algorithm>

#include "core/exchange/probing/echo_trial.hpp"

namespace fabric_check {
namespace {

bool are_level(const CardPort& a, const CardPort& b) { return a.fabric == b.fabric && a.position == b.position; }

bool has_unused_port_beside(const std::vector<CardPort>& ports, const CardPort& port) {
  return std::ranges::any_of(
      ports, [&](const CardPort& other) { return other.bench == Bench::unused && are_level(other, port); });
}

// At least one of `a` and `b` is benched. `beside_a` and `beside_b` are all open ports of their nodes.
bool may_be_partners(const CardPort& a, const std::vector<CardPort>& beside_a, const CardPort& b,
                     const std::vector<CardPort>& beside_b) {
  if (a.bench < b.bench) return may_be_partners(b, beside_b, a, beside_a);
  const bool share_subnet = a.fabric == b.fabric && may_be_one_subnet(a.subnet, b.subnet);
  if (a.bench == Bench::degraded) return share_subnet || are_level(a, b);
  if (b.bench == Bench::unused) return are_level(a, b);
  // Only the node of `a` remembers this network as unused.
  return are_level(a, b) && !has_unused_port_beside(beside_b, a) &&
         (share_subnet || !traits_of(a.fabric).has_subnet_manager());
}

}  // namespace

BenchTrial::BenchTrial(const Inspection& own, const Card& target) : target_token_(target.token) {
  std::vector<CardPort> own_ports;
  for (const OpenPort& ours : own.ports) own_ports.push_back(ours.card);
  for (const OpenPort& ours : own.ports) {
    for (const CardPort& theirs : target.ports) {
      const Bench bench = std::max(ours.card.bench, theirs.bench);
      if (bench == Bench::none || !may_be_partners(ours.card, own_ports, theirs, target.ports)) continue;
      // A degraded port gets a large ping, because a port that loses only large packets would answer a small ping.
      send_ping(ours, own.token, theirs, target.token, bench == Bench::degraded);
      pinged_[{ours.card.index, theirs.index}] = bench;
      is_hopeful_ = is_hopeful_ || std::min(ours.card.bench, theirs.bench) == Bench::none;
    }
  }
}

void BenchTrial::take_echo(const Ping& echo) {
  const auto ping = pinged_.find({echo.prober_port, echo.target_port});
  if (echo.target_token == target_token_ && ping != pinged_.end()) revived_.insert(ping->second);
}

}  // namespace fabric_check
