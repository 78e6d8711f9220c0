// The events by which drivers report that a port has changed.
#pragma once

#include <vector>

#include "core/probe/verbs/verbs.hpp"

namespace fabric_check {

class LinkEvents {
 public:
  // A device that cannot be opened gives no events. Only the periodic samples cover such a device.
  void open(const std::vector<Port>& ports);

  [[nodiscard]] std::vector<int> fds() const;

  // Reads all waiting events without blocking. Returns whether a link changed or a whole device failed.
  bool take();

 private:
  std::vector<Owned<ibv_context, ibv_close_device>> devices_;
};

}  // namespace fabric_check
