// What the nodes of a cluster share so as to keep within `max_drained`. The controller has no locks, but it refuses a
// second reservation of one name, and removes a reservation by itself once that has ended.
#pragma once

#include "core/policy/controller.hpp"

namespace fabric_check {

inline constexpr const char* drain_lock_name = "fabric-check-lock";

// Lets one node at a time count our drains and add to them. It never deletes another's reservation, even an ended
// one: by the time that the request arrived, the name could be a new holder's.
class DrainLock {
 public:
  explicit DrainLock(Controller& controller) : controller_(controller) {}
  DrainLock(const DrainLock&) = delete;
  DrainLock& operator=(const DrainLock&) = delete;
  ~DrainLock();

  // False if another holds it. The reservation is put on `node`, which is about to be drained anyway.
  Result<bool> try_lock(const std::string& node);
  // A holder that was held up may have lost it.
  [[nodiscard]] bool surely_held() const;

 private:
  Controller& controller_;
  std::optional<Time> taken_;
};

}  // namespace fabric_check
