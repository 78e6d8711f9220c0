// Whole messages from a Unix socket, one to a connection, in the form in which slurmd passes them on.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "core/base/system/poller.hpp"
#include "core/base/system/unix_socket.hpp"

namespace fabric_check {

class Inbox {
 public:
  struct Delivery {
    Fd socket;  // For a reply.
    std::string bytes;
  };

  // Throws std::system_error.
  Inbox(Fd listener, std::size_t max_bytes);

  // Readable when take() has work.
  [[nodiscard]] int fd() const { return poller_.fd(); }

  // It does not block. What another user has sent is dropped.
  std::vector<Delivery> take();

 private:
  // True once the delivery is over, for better or worse.
  bool read_into(Delivery& delivery, std::vector<Delivery>& whole);

  Poller poller_;
  Fd listener_;
  std::size_t max_bytes_;
  std::list<Delivery> open_;
};

}  // namespace fabric_check
