#include "core/policy/drains/drain_lock.hpp"

#include <algorithm>

namespace fabric_check {
namespace {

// Half of the reservation's minute, which leaves the other half for a slow request.
constexpr std::chrono::seconds sure_hold{30};

}  // namespace

DrainLock::~DrainLock() {
  if (surely_held()) controller_.unreserve(drain_lock_name);
}

Result<bool> DrainLock::try_lock(const std::string& node) {
  const Time asked = controller_.now();
  Result<bool> made = controller_.reserve({drain_lock_name, {node}}, Lasts::a_minute);
  if (made.value_or(false)) taken_ = asked;
  return made;
}

bool DrainLock::surely_held() const { return taken_ && controller_.now() < *taken_ + sure_hold; }

}  // namespace fabric_check
