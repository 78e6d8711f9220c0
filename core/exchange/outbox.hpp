// Repeats each message until it is delivered. A peer that starts late has no socket yet, and nothing stores its
// messages in the meantime.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "core/base/system/clock.hpp"
#include "core/exchange/channel.hpp"

namespace fabric_check {

class Outbox {
 public:
  explicit Outbox(Channel& channel) : channel_(channel) {}

  // Replaces any waiting message of the same kind to the same node. With a `cutoff`, each attempt carries the time left
  // until the cutoff.
  void post(int rank, SharedMessage message, std::optional<Time> cutoff = std::nullopt);
  void take(const Receipt& receipt, Time now);
  void note_sign_of_life(int rank) { listening_.insert(rank); }
  // Sends the messages that are due, and returns when the next one is due.
  Time flush(Time now);
  void clear() { entries_.clear(); }

  // How many sends of the waiting message have failed. Returns nothing if no such message is waiting.
  [[nodiscard]] std::optional<int> failures(int rank, MessageKind kind) const;

 private:
  struct Entry {
    SharedMessage message;
    std::optional<Time> cutoff;
    std::optional<int> sending;
    bool replaced = false;  // post() replaced the message after the current send began.
    bool doubtful = false;  // The current send may be lost even if its receipt says "delivered".
    int repeats = 0;
    int failures = 0;
    Time due;
  };

  Channel& channel_;
  std::map<std::pair<int, MessageKind>, Entry> entries_;
  std::set<int> listening_;
  int next_id_ = 0;
};

}  // namespace fabric_check
