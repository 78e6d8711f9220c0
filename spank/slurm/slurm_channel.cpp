#include "spank/slurm/slurm_channel.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstring>

#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_open_deliveries = 256;

// slurmd writes this first, both in network order.
struct ForwardHeader {
  std::uint32_t uid;
  std::uint32_t length;
};

}  // namespace

bool forward_to_node(const std::string& host, std::string socket_path, const std::string& payload) {
  if (!open_slurm()) return false;
  // On failure libslurm may replace the list, with its own allocator.
  char* nodes = FABRIC_CHECK_SLURM(slurm_xstrdup)(host.c_str());
  const int status = FABRIC_CHECK_SLURM(slurm_forward_data)(&nodes, socket_path.data(), payload.size(), payload.data());
  free_slurm_text(nodes);
  return status == SLURM_SUCCESS;
}

// All of 23.11 answers with an errno that the failed connection did not set.
bool slurmd_reports_losses() { return built_for_release() != "23.11"; }

SlurmChannel::SlurmChannel(const Hosts& hosts, int rank, std::function<std::string(int)> socket_of, std::string nonce)
    : hosts_(hosts),
      socket_of_(std::move(socket_of)),
      nonce_(std::move(nonce)),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
  const std::string path = socket_of_(rank);
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  unlink(path.c_str());
  // The user's umask may have taken away even their own right to connect.
  if (bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      chmod(path.c_str(), 0600) != 0 || listen(listener_.get(), SOMAXCONN) != 0 ||
      !poller_.watch(listener_.get(), EPOLLIN, 1)) {
    throw std::runtime_error(system_failure(path).value());
  }
}

void SlurmChannel::send(int id, int rank, SharedMessage message) {
  sends_[id] = poller_.in_background([host = hosts_.at(rank), path = socket_of_(rank), nonce = nonce_, message] {
    return forward_to_node(host, path, encode_message(*message, nonce));
  });
  if (!sends_[id].valid()) poller_.wake();
}

std::optional<ChannelEvent> SlurmChannel::receive() {
  if (events_.empty() && !poller_.ready().empty()) {
    accept_deliveries();
    deliveries_.remove_if([&](Delivery& delivery) { return read_delivery(delivery); });
    for (auto send = sends_.begin(); send != sends_.end();) {
      const bool over = !send->second.valid() || is_ready(send->second);
      if (over) events_.emplace_back(Receipt{send->first, send->second.valid() && send->second.get()});
      send = over ? sends_.erase(send) : std::next(send);
    }
  }
  if (events_.empty()) return std::nullopt;
  ChannelEvent event = std::move(events_.front());
  events_.pop_front();
  return event;
}

void SlurmChannel::accept_deliveries() {
  while (Fd socket{accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)}) {
    if (deliveries_.size() == max_open_deliveries) deliveries_.pop_front();
    if (poller_.watch(socket.get(), EPOLLIN, 1)) deliveries_.push_back({std::move(socket)});
  }
}

bool SlurmChannel::read_delivery(Delivery& delivery) {
  std::array<char, 16384> buffer;
  ssize_t count = 0;
  std::string& bytes = delivery.bytes;
  while (bytes.size() <= max_message_bytes && (count = read(delivery.socket.get(), buffer.data(), buffer.size())) > 0) {
    bytes.append(buffer.data(), count);
  }
  ForwardHeader header{};
  std::memcpy(&header, bytes.data(), std::min(sizeof header, bytes.size()));
  if (bytes.size() != sizeof header + ntohl(header.length)) return count >= 0 || errno != EAGAIN;
  // Any user may send, but only our own can reach this socket; the header must agree.
  if (ntohl(header.uid) != getuid()) return true;
  auto message = decode_message(std::string_view{bytes}.substr(sizeof header), nonce_, static_cast<int>(hosts_.size()));
  if (message) events_.emplace_back(std::make_shared<const Message>(std::move(*message)));
  return true;
}

}  // namespace fabric_check
