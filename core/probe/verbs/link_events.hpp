// The drivers' own word that a port has changed.
#pragma once

#include <vector>

#include "core/probe/verbs/verbs.hpp"

namespace fabric_check {

class LinkEvents {
 public:
  // A device that cannot be opened gives no events, and is left to the samples.
  void open(const std::vector<Port>& ports);

  [[nodiscard]] std::vector<int> fds() const;

  // Takes all events, and tells whether any was of a link or of a whole device. It does not block.
  bool take();

 private:
  std::vector<Owned<ibv_context, ibv_close_device>> devices_;
};

}  // namespace fabric_check
