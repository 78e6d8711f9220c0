#include "core/exchange/broadcast.hpp"

namespace fabric_check {
namespace {

constexpr int max_verdict_failures = 6;

}  // namespace

Broadcast::Broadcast(Outbox& outbox, const Timing& timing, SharedMessage verdict, int rank, Time now)
    : outbox_(outbox), timing_(timing), message_(std::move(verdict)), topology_(*message_->plan, message_->leader) {
  outbox_.clear();
  post_below(rank, now);
}

void Broadcast::post_below(int rank, Time now) {
  for (const int child : topology_.children(rank)) {
    outbox_.post(child, message_);
    waiting_[child] = {now};
  }
}

Time Broadcast::advance(Time now) {
  std::vector<int> bypass;
  std::erase_if(waiting_, [&](const auto& entry) { return !outbox_.failures(entry.first, MessageKind::verdict); });
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    auto& [rank, delivery] = *next;
    const int failures = outbox_.failures(rank, MessageKind::verdict).value_or(0);
    const bool doubtful = failures > 0 || now >= delivery.posted + timing_.heartbeat();
    if (doubtful && !std::exchange(delivery.bypassed, true)) bypass.push_back(rank);
    const bool hopeless = failures >= max_verdict_failures || now >= delivery.posted + timing_.patience();
    missed_some_ = missed_some_ || hopeless;
    next = hopeless ? waiting_.erase(next) : std::next(next);
  }
  for (const int rank : bypass) post_below(rank, now);
  return waiting_.empty() ? Time::max() : now + timing_.hop();
}

}  // namespace fabric_check
