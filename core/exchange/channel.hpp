// The seam between the protocol and whatever carries its messages.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "core/exchange/message.hpp"

namespace fabric_check {

using SharedMessage = std::shared_ptr<const Message>;

// The end of a send. One to a dead node may take many seconds.
struct Receipt {
  int id = 0;
  bool delivered = false;
};

using ChannelEvent = std::variant<SharedMessage, Receipt>;

// No member blocks, the destructor included.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual void send(int id, int rank, SharedMessage message) = 0;
  virtual std::optional<ChannelEvent> receive() = 0;
  // Else a send to a node that is not listening yet may be reported as delivered.
  [[nodiscard]] virtual bool reports_losses() const { return true; }
  // Readable when receive() has work.
  [[nodiscard]] virtual int fd() const = 0;
};

}  // namespace fabric_check
