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

  // Does not block. Messages from other users are dropped.
  std::vector<Delivery> take();

 private:
  // Returns true once the delivery has ended, whether it succeeded or failed.
  bool read_into(Delivery& delivery, std::vector<Delivery>& whole);

  Poller poller_;
  Fd listener_;
  std::size_t max_bytes_;
  std::list<Delivery> open_;
};

}  // namespace fabric_check
