#include "core/exchange/probing/prober.hpp"

#include <algorithm>

#include "core/base/network.hpp"
#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::milliseconds echo_hold{200};
constexpr std::chrono::milliseconds port_poll_interval{2};
// If more nodes dialled the first node, they would fill its listen queue.
constexpr int max_dialling_nodes = 256;

// A Machine does not know its rank, so its plan lists either this node as lossy or no node.
Plan as_it_bears_on(int rank, Plan plan) {
  plan.lossy = plan.lossy.within(RankSet::of(rank));
  return plan;
}

}  // namespace

Prober::Prober(Machine& machine, const Plan& plan, int rank, const Topology& topology,
               const std::vector<std::string>& rails)
    : tcp_(machine.tcp()),
      plan_(plan),
      rank_(rank),
      targets_(topology.targets(rank)),
      ring_target_(topology.before_on_ring(rank)),
      inspection_(machine.inspect(as_it_bears_on(rank, plan))) {
  // A node that could not be read has no addresses for TCP. A `path` round tests only RDMA.
  if (inspection_.unread || plan.purpose == Purpose::path) tcp_ = nullptr;
  if (plan.measures()) {
    std::erase_if(inspection_.ports,
                  [&](const OpenPort& port) { return !contains(rails, view().ports[port.card.index].label()); });
    if (!targets_.empty() || plan.purpose == Purpose::loopback)
      card_.meters = load_.emplace(machine, rank, view(), *plan.choice, rails).addresses();
    if (plan.purpose == Purpose::loopback) load_->start(rank, card_.meters);
  }
  card_.token = inspection_.token;
  card_.degraded_ports = inspection_.degraded_ports();
  card_.lacks_rail = inspection_.lacks_rail();
  for (const OpenPort& port : inspection_.ports) card_.ports.push_back(port.card);
  card_.listener.addresses = inspection_.addresses;
  if (tcp_ == nullptr) return;
  card_.listener.port = tcp_->port();
  card_.listener.token = tcp_->token();
  host_name_ = machine.host_name();
}

void Prober::check_names(const std::optional<Launcher>& launcher) {
  if (tcp_ == nullptr) return;
  if (launcher && launcher->name != host_name_ && launcher->listener.port != 0) {
    const bool dials = rank_ % (1 + (plan_.nodes.size() - 1) / max_dialling_nodes) == 0;
    names_.emplace_back(*tcp_, NameCheck::Whose::first_nodes, *launcher, dials);
  }
  names_.emplace_back(*tcp_, NameCheck::Whose::own, Launcher{host_name_}, false);
}

void Prober::take_card(int from, const Card& card) {
  if (contains(targets_, from)) edges_.try_emplace(from, inspection_, tcp_, card, plan_, from == ring_target_);
}

void Prober::take_listening(int from, bool ready, const std::string& fault) {
  if (const auto edge = edges_.find(from); edge != edges_.end()) edge->second.take_listening(ready, fault);
}

void Prober::answer_pings(Time now) {
  if (tcp_ != nullptr) tcp_->progress();
  for (const OpenPort& own : inspection_.ports) {
    while (const auto datagram = own.port->receive()) {
      std::optional<Ping> ping = decode_ping(*datagram);
      if (!ping) continue;
      had_late_echo_ =
          had_late_echo_ || (ping->echo && ping->prober_token != inspection_.token && own.card.bench == Bench::none);
      if (ping->echo && ping->prober_token == inspection_.token && ping->prober_port == own.card.index) {
        for (auto& [target, edge] : edges_) edge.take_echo(*ping);
      } else if (!ping->echo && ping->target_token == inspection_.token && ping->target_port == own.card.index) {
        ping->echo = true;
        const Sent sent = own.port->send(ping->reply_address, encode_ping(*ping));
        if (sent == Sent::resolving || sent == Sent::local_fault) echoes_held_until_ = now + echo_hold;
        if (sent == Sent::local_fault) echo_fault_ = own.port->fault();
      }
    }
  }
}

std::vector<int> Prober::advance(Time now) {
  std::vector<int> asks;
  for (auto& [target, edge] : edges_) {
    if (edge.advance(now)) asks.push_back(target);
    if (edge.wants_control() && send_controls()) edge.note_control();
    // Measuring starts only after the pings have finished, because its traffic could crowd them out.
    if (load_ && edge.result() && !edge.unsent()) load_->start(target, edge.target().meters);
  }
  if (load_) load_->take_results();
  for (NameCheck& name : names_) name.advance(now);
  return asks;
}

bool Prober::send_controls() const {
  bool sent = false;
  for (const auto& [target, edge] : edges_) sent = edge.echoes().ping_again() || sent;
  return sent;
}

bool Prober::finished() const {
  const auto probed = [&](int target) { return edges_.contains(target) && edges_.at(target).result(); };
  return std::all_of(targets_.begin(), targets_.end(), probed) && !is_measuring() &&
         std::all_of(names_.begin(), names_.end(), [](const NameCheck& name) { return name.finished(); });
}

Time Prober::wake_time(Time now) const {
  Time wake = is_measuring() ? now + meter_poll_interval : Time::max();
  for (const auto& [target, edge] : edges_) wake = std::min(wake, edge.next_volley());
  for (const NameCheck& name : names_) wake = std::min(wake, name.next_tick());
  for (const OpenPort& own : inspection_.ports) {
    if (own.port->fd() < 0) wake = std::min(wake, now + port_poll_interval);
  }
  return wake;
}

std::vector<int> Prober::fds() const {
  std::vector<int> found{tcp_ == nullptr ? -1 : tcp_->fd()};
  for (const OpenPort& own : inspection_.ports) found.push_back(own.port->fd());
  return found;
}

void Prober::summarize(Summary& summary) const {
  const RankSet self = RankSet::of(rank_);
  inspection_.summarize(summary, rank_);
  if (had_late_echo_) summary.answered.insert(rank_);
  for (std::size_t slot = 0; slot < targets_.size(); ++slot) {
    const auto edge = edges_.find(targets_[slot]);
    std::optional<EdgeResult> result = edge == edges_.end() ? std::nullopt : edge->second.result();
    if (!result) continue;
    if (const std::optional<std::string>& cause = edge->second.unsent()) {
      add_to(summary.unsent, *cause, self);
      continue;
    }
    result->slot = static_cast<int>(slot);
    // The parent may also be the neighbour on the ring, and then gets more connections than other parents. Report the
    // usual count: identical nodes must report identical results, or the summary grows with the job.
    const bool is_also_in_next_slot = slot + 1 < targets_.size() && targets_[slot + 1] == targets_[slot];
    if (is_also_in_next_slot && result->connections_failed == 0)
      result->connections_passed = std::min(result->connections_passed, connections_for(plan_, false));
    add_to(summary.edges, *result, self);
  }
  for (const auto& [target, edge] : edges_) {
    for (const Bench bench : edge.revived()) add_to(summary.revived, bench, self);
    if (edge.echoes().carries_traffic()) summary.answered.insert(rank_);
  }
  for (const NameCheck& name : names_) {
    if (const auto& finding = name.finding()) add_to(summary.name_findings, *finding, self);
  }
  for (const PairFigure& figure : load_ ? load_->figures() : std::vector<PairFigure>{})
    add_to(summary.figures, figure, self);
  if (plan_.purpose != Purpose::retest) return;
  for (const std::string& address : inspection_.addresses) add_to(summary.networks, network_of(address), self);
}

PortMask Prober::viable_ports() const {
  PortMask viable = 0;
  for (const OpenPort& own : inspection_.ports) viable |= port_bit(own.card.index);
  for (std::size_t index = 0; index < view().ports.size(); ++index)
    viable |= view().ports[index].unprobed.empty() ? 0 : port_bit(index);
  for (const auto& [target, edge] : edges_) viable &= edge.result() ? ~edge.echoes().unmatched_ports() : ~PortMask{0};
  return viable;
}

PortMask Prober::level_with(int target, const PortView& own) const {
  const auto edge = edges_.find(target);
  if (edge == edges_.end() || own.position < 0) return 0;
  for (const CardPort& theirs : edge->second.target().ports) {
    if (theirs.fabric == own.fabric && theirs.position == own.position && theirs.bench == Bench::none)
      return port_bit(theirs.index);
  }
  return 0;
}

PortMask Prober::reached_on(int target, PortMask own_ports) const {
  const auto edge = edges_.find(target);
  if (edge == edges_.end() || !edge->second.result() || edge->second.result()->fabric == Fabric::tcp)
    return ~PortMask{0};
  return edge->second.echoes().reached_from(own_ports);
}

}  // namespace fabric_check
