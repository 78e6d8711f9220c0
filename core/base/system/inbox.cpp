#include "core/base/system/inbox.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <cstring>

#include "core/base/system/calls.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_open_deliveries = 256;

}  // namespace

Inbox::Inbox(Fd listener, std::size_t max_bytes) : listener_(std::move(listener)), max_bytes_(max_bytes) {
  require(poller_.watch(listener_.get(), EPOLLIN, 1), "epoll_ctl");
}

std::vector<Inbox::Delivery> Inbox::take() {
  std::vector<Delivery> whole;
  if (poller_.ready().empty()) return whole;
  open_.remove_if([&](Delivery& delivery) { return read_into(delivery, whole); });
  while (Fd socket{accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)}) {
    Delivery delivery{std::move(socket)};
    if (!poller_.watch(delivery.socket.get(), EPOLLIN, 1) || read_into(delivery, whole)) continue;
    if (open_.size() == max_open_deliveries) open_.pop_front();
    open_.push_back(std::move(delivery));
  }
  return whole;
}

bool Inbox::read_into(Delivery& delivery, std::vector<Delivery>& whole) {
  std::array<char, 16384> buffer;
  ssize_t count = 0;
  std::string& bytes = delivery.bytes;
  while (bytes.size() <= max_bytes_ && (count = read(delivery.socket.get(), buffer.data(), buffer.size())) > 0)
    bytes.append(buffer.data(), count);
  ForwardHeader header{};
  std::memcpy(&header, bytes.data(), std::min(sizeof header, bytes.size()));
  if (bytes.size() != sizeof header + ntohl(header.length)) return count >= 0 || errno != EAGAIN;

  // Any user may send, but only our own can reach this socket; the header must agree.
  if (ntohl(header.uid) != getuid()) return true;
  poller_.forget(delivery.socket.get());
  whole.push_back({std::move(delivery.socket), bytes.substr(sizeof header)});
  return true;
}

}  // namespace fabric_check
