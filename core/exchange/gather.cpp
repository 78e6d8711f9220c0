#include "core/exchange/gather.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/exchange/outlines.hpp"

namespace fabric_check {

Gather::Gather(Outbox& outbox, const Timing& timing, const Message& start, Time cutoff, Time now)
    : outbox_(outbox),
      timing_(timing),
      start_(std::make_shared<Message>(start)),
      topology_(*start.plan, start.leader),
      cutoff_(cutoff),
      next_beat_(now + timing.heartbeat()) {
  for (const int child : topology_.children(start.from)) adopt(child, true, now);
}

void Gather::adopt(int rank, bool direct, Time now) {
  if (children_.try_emplace(rank, Child{now, direct}).second) outbox_.post(rank, start_, cutoff_ - timing_.hop());
}

void Gather::report_to(int rank) {
  if (!contains(recipients_, rank)) recipients_.push_back(rank);
}

void Gather::take_report(const Message& report, Time now) {
  const auto found = children_.find(report.from);
  if (found == children_.end() || found->second.finished) return;
  Child& child = found->second;
  child = {now, child.direct, true, report.ready, report.reached_ports};
  gathered_.merge(*report.summary);
  first_deadline_ = std::min(first_deadline_, now + std::chrono::milliseconds{report.budget_ms});
}

bool Gather::beat(Time now) {
  if (now < next_beat_) return false;
  next_beat_ = now + timing_.heartbeat();
  if (now >= cutoff_) return true;
  std::vector<int> silent;
  for (const auto& [rank, child] : children_) {
    if (!child.heard) outbox_.post(rank, start_, cutoff_ - timing_.hop());
    if (!child.finished && now >= child.heard_at + timing_.patience()) silent.push_back(rank);
  }
  // To settle, a node needs the ports that its own parent kept. So a silent parent cannot be bypassed in that round.
  if (start_->plan->purpose == Purpose::settle) return true;
  for (const int rank : silent) {
    for (const int orphan : topology_.children(rank)) adopt(orphan, false, now);
  }
  return true;
}

void Gather::send_report(Summary own, bool finished, PortMask reached_ports, Time deadline, Time now) {
  const auto report =
      std::make_shared<Message>(Message{.kind = MessageKind::report,
                                        .from = start_->from,
                                        .leader = start_->leader,
                                        .round = start_->round,
                                        .budget_ms = milliseconds_until(std::min(deadline, first_deadline_), now),
                                        .ready = finished,
                                        .reached_ports = reached_ports,
                                        .summary = with_children(std::move(own))});
  for (const int rank : recipients_) outbox_.post(rank, report);
}

bool Gather::children_finished() const {
  return std::all_of(children_.begin(), children_.end(),
                     [](const auto& child) { return child.second.finished || !child.second.direct; });
}

PortMask Gather::ports_reached_by_children() const {
  PortMask reached = ~PortMask{0};
  for (const auto& [rank, child] : children_) reached &= child.direct ? child.reached_ports : reached;
  return reached;
}

Summary Gather::with_children(Summary own) const {
  own.merge(gathered_);
  if (start_->plan->may_outline) own.settlements = with_outlines(std::move(own.settlements));
  return own;
}

}  // namespace fabric_check
