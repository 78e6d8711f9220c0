// Measures packet loss by counting datagrams. A connection resends lost packets and so hides a loss of 1%. A few pings
// would miss such a loss too.
#pragma once

#include <functional>

#include "core/probe/verbs/verbs.hpp"

namespace fabric_check {

class Burst {
 public:
  // With 1% lost, fewer than three are missing once in 400 bursts.
  static constexpr std::size_t datagrams = 1024;

  // All datagrams are sent from, and received at, `offset` in `memory`. Throws if the card has no datagrams.
  Burst(const VerbsPort& port, const RegisteredMemory& memory, std::size_t offset);

  [[nodiscard]] std::uint32_t queue_number() const { return queue_->qp_num; }
  [[nodiscard]] std::uint32_t key() const { return qkey_; }

  // Sends a few datagrams at a time, so that no queue on the path fills. `pace` waits until those datagrams have left
  // the path, and returns whether to continue. Returns how many datagrams were sent.
  int send(const MeterAddress& peer, const std::function<bool()>& pace);
  // How many datagrams have arrived so far.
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
