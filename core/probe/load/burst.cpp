#include "core/probe/load/burst.hpp"

#include <algorithm>

#include "core/base/system/calls.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t datagrams_at_once = 16;

int count_successes(CompletionQueue& completions) {
  int count = 0;
  while (const auto completion = completions.next()) count += completion->status == IBV_WC_SUCCESS ? 1 : 0;
  return count;
}

}  // namespace

Burst::Burst(const VerbsPort& port, const RegisteredMemory& memory, std::size_t offset)
    : port_(port),
      memory_(memory),
      offset_(offset),
      qkey_((static_cast<std::uint32_t>(random_token()) & max_qkey) | 1),
      sends_(port.context(), 2 * datagrams_at_once, CompletionQueue::Wakes::never),
      receives_(port.context(), datagrams, CompletionQueue::Wakes::never) {
  auto shape = queue_shape(IBV_QPT_UD, sends_, 2 * datagrams_at_once, datagrams);
  shape.recv_cq = receives_.get();
  queue_.reset(created(ibv_create_qp(port.domain(), &shape), "ibv_create_qp"));
  port.initialize(queue_.get(), {.qkey = qkey_}, IBV_QP_QKEY);
  move_to_state(queue_.get(), IBV_QPS_RTR);
  move_to_state(queue_.get(), IBV_QPS_RTS, {}, IBV_QP_SQ_PSN);
  // With room for the whole burst, none is lost because this end is slow.
  const ibv_sge room = memory.piece(offset, sizeof(ibv_grh) + bytes_of(port.attributes().active_mtu));
  for (std::size_t slot = 0; slot < datagrams; ++slot) require(post_receive(queue_.get(), slot, room), "ibv_post_recv");
}

int Burst::send(const MeterAddress& peer, const std::function<bool()>& pace) {
  std::optional<ibv_ah_attr> path = port_.path_to(peer.at);
  if (!path || peer.qkey == 0) return 0;
  handle_.reset(ibv_create_ah(port_.domain(), &*path));
  if (!handle_) return 0;
  ibv_send_wr request{.opcode = IBV_WR_SEND};
  request.wr.ud = {handle_.get(), peer.at.queue, peer.qkey};
  const ibv_sge payload =
      memory_.piece(offset_, std::min<std::size_t>(bytes_of(port_.attributes().active_mtu), peer.mtu));

  int sent = 0;
  bool goes_on = true;
  for (std::size_t posted = 1; posted <= datagrams && goes_on; ++posted) {
    goes_on = post_send(queue_.get(), request, payload) && (posted % datagrams_at_once != 0 || pace());
    sent += count_successes(sends_);
  }
  return sent;
}

int Burst::received() { return received_ += count_successes(receives_); }

}  // namespace fabric_check
