// The interface between the protocol and the transport that carries its messages.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "core/exchange/message.hpp"

namespace fabric_check {

using SharedMessage = std::shared_ptr<const Message>;

// The result of one send. A send to a dead node may take many seconds to end.
struct Receipt {
  int id = 0;
  bool delivered = false;
};

using ChannelEvent = std::variant<SharedMessage, Receipt>;

// No member function may block, and neither may the destructor.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual void send(int id, int rank, SharedMessage message) = 0;
  virtual std::optional<ChannelEvent> receive() = 0;
  // If false, a send to a node that is not listening yet may be reported as delivered.
  [[nodiscard]] virtual bool reports_losses() const { return true; }
  // Readable when receive() has work.
  [[nodiscard]] virtual int fd() const = 0;
};

}  // namespace fabric_check
