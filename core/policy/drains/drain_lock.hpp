// The lock that the nodes of a cluster share to stay within `max_drained`. The controller has no locks, so a
// reservation serves as the lock: the controller refuses a second reservation of the same name, and removes a
// reservation that has ended.
#pragma once

#include "core/policy/controller.hpp"

namespace fabric_check {

inline constexpr const char* drain_lock_name = "fabric-check-lock";

// Lets one node at a time count our drains and add to them. A node never deletes another node's reservation, even if
// that reservation has ended: by the time the request arrived, a new holder could have the name.
class DrainLock {
 public:
  explicit DrainLock(Controller& controller) : controller_(controller) {}
  DrainLock(const DrainLock&) = delete;
  DrainLock& operator=(const DrainLock&) = delete;
  ~DrainLock();

  // Returns false if another node holds the lock. The reservation is put on `node`, so pass a node that is about to be
  // drained anyway.
  Result<bool> try_lock(const std::string& node);
  // A holder that was delayed may have lost the lock, because the reservation lasts only a minute.
  [[nodiscard]] bool surely_held() const;

 private:
  Controller& controller_;
  std::optional<Time> taken_;
};

}  // namespace fabric_check
