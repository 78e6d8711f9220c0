#include "spank/slurm/slurm_channel.hpp"

#include "core/base/system/calls.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

Fd listen_afresh(const std::string& path) {
  unlink(path.c_str());
  Result<Fd> listener = listen_at(path);
  if (!listener) throw std::runtime_error(listener.error());
  return std::move(*listener);
}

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
      inbox_(listen_afresh(socket_of_(rank)), max_message_bytes) {
  require(poller_.watch(inbox_.fd(), EPOLLIN, 1), "epoll_ctl");
}

void SlurmChannel::send(int id, int rank, SharedMessage message) {
  sends_[id] = poller_.in_background([host = hosts_.at(rank), path = socket_of_(rank), nonce = nonce_, message] {
    return forward_to_node(host, path, encode_message(*message, nonce));
  });
  if (!sends_[id].valid()) poller_.wake();
}

std::optional<ChannelEvent> SlurmChannel::receive() {
  if (events_.empty() && !poller_.ready().empty()) {
    for (const Inbox::Delivery& delivery : inbox_.take()) {
      auto message = decode_message(delivery.bytes, nonce_, static_cast<int>(hosts_.size()));
      if (message) events_.emplace_back(std::make_shared<const Message>(std::move(*message)));
    }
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

}  // namespace fabric_check
