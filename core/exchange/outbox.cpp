#include "core/exchange/outbox.hpp"

#include <algorithm>

namespace fabric_check {
namespace {

// The pause doubles with each repeat, so the repeats cover about half a second. After that, the heartbeat takes over.
constexpr std::chrono::milliseconds first_doubtful_pause{16};
constexpr int most_doubtful_repeats = 5;

}  // namespace

void Outbox::post(int rank, SharedMessage message, std::optional<Time> cutoff) {
  Entry& entry = entries_[{rank, message->kind}];
  entry.message = std::move(message);
  entry.cutoff = cutoff;
  entry.replaced = entry.sending.has_value();
}

void Outbox::take(const Receipt& receipt, Time now) {
  const auto found = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const auto& waiting) { return waiting.second.sending == receipt.id; });
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  entry.sending.reset();
  if (!receipt.delivered) {
    entry.due = now + std::chrono::milliseconds{2 << std::min(entry.failures++, 7)};
  } else if (entry.doubtful && entry.repeats < most_doubtful_repeats) {
    entry.due = now + first_doubtful_pause * (1 << entry.repeats++);
  } else if (!entry.replaced) {
    entries_.erase(found);
  }
}

Time Outbox::flush(Time now) {
  Time next = Time::max();
  for (auto& [key, entry] : entries_) {
    if (entry.sending) continue;
    if (entry.due > now) {
      next = std::min(next, entry.due);
      continue;
    }
    if (entry.cutoff) {
      auto timed = std::make_shared<Message>(*entry.message);
      timed->budget_ms = milliseconds_until(*entry.cutoff, now);
      entry.message = timed;
    }
    entry.replaced = false;
    entry.doubtful = !channel_.reports_losses() && !listening_.contains(key.first) &&
                     (key.second == MessageKind::start || key.second == MessageKind::card);
    entry.sending = next_id_++;
    channel_.send(*entry.sending, key.first, entry.message);
  }
  return next;
}

std::optional<int> Outbox::failures(int rank, MessageKind kind) const {
  const auto found = entries_.find({rank, kind});
  return found == entries_.end() ? std::nullopt : std::optional{found->second.failures};
}

}  // namespace fabric_check
