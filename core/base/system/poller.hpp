// One file descriptor that stands for many, and for work that ends in a background thread.
#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "core/base/system/background.hpp"
#include "core/base/system/fd.hpp"

namespace fabric_check {

class Poller {
 public:
  // The tag of the events that wake() and background work cause.
  static constexpr std::uint64_t woken = 0;

  // Throws std::system_error.
  Poller();

  [[nodiscard]] int fd() const { return epoll_.get(); }
  // Closing the file ends the watch.
  [[nodiscard]] bool watch(int fd, std::uint32_t events, std::uint64_t tag);
  void forget(int fd) const { epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr); }
  // Does not wait. The events stay valid until the next call.
  std::span<const epoll_event> ready();
  void wake() const { ring(*bell_); }

  template <typename Work>
  auto in_background(Work work) {
    return run_detached(std::move(work), [bell = bell_] { ring(*bell); });
  }

 private:
  static void ring(const Fd& bell);

  Fd epoll_;
  std::shared_ptr<Fd> bell_;
  std::array<epoll_event, 256> events_{};
};

}  // namespace fabric_check
