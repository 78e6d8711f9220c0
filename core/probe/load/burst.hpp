// Counted datagrams. A connection sends again what is lost and so hides a loss of 1%, and a few pings miss it.
#pragma once

#include <functional>

#include "core/probe/verbs/verbs.hpp"

namespace fabric_check {

class Burst {
 public:
  // With 1% lost, fewer than three are missing once in 400 bursts.
  static constexpr std::size_t datagrams = 1024;

  // Every datagram is sent from that place in the memory, and arrives there. Throws if the card has no datagrams.
  Burst(const VerbsPort& port, const RegisteredMemory& memory, std::size_t offset);

  [[nodiscard]] std::uint32_t queue_number() const { return queue_->qp_num; }
  [[nodiscard]] std::uint32_t key() const { return qkey_; }

  // It sends a few at a time, so that it fills no queue on the way. `pace` waits until those have left the path, and
  // says whether to go on. Gives how many were sent.
  int send(const MeterAddress& peer, const std::function<bool()>& pace);
  // So far.
  int received();

 private:
  const VerbsPort& port_;
  const RegisteredMemory& memory_;
  std::size_t offset_;
  std::uint32_t qkey_;
  CompletionQueue sends_;
  CompletionQueue receives_;
  Owned<ibv_ah, ibv_destroy_ah> handle_;
  QueuePair queue_;
  int received_ = 0;
};

}  // namespace fabric_check
