// Sends each message until it is delivered: a peer that starts late has no socket yet, and nothing queues for it.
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

  // Replaces any waiting message of that kind to that node. With a `cutoff`, each try carries the time left until then.
  void post(int rank, SharedMessage message, std::optional<Time> cutoff = std::nullopt);
  void take(const Receipt& receipt, Time now);
  void note_sign_of_life(int rank) { listening_.insert(rank); }
  // Sends what is due, and tells when more will be.
  Time flush(Time now);
  void clear() { entries_.clear(); }

  // How often a waiting message has failed. Absent: none is waiting.
  [[nodiscard]] std::optional<int> failures(int rank, MessageKind kind) const;

 private:
  struct Entry {
    SharedMessage message;
    std::optional<Time> cutoff;
    std::optional<int> sending;
    bool replaced = false;  // Since the send under way began.
    bool doubtful = false;  // The send under way may be lost, whatever its receipt says.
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
