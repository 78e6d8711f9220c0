#include "core/probe/load/flows.hpp"

#include <poll.h>

#include <algorithm>
#include <bit>

#include "core/base/system/calls.hpp"

namespace fabric_check {
namespace {

// 4.096 us * 2^16 is 268 ms. Eight tries outlast a peer that starts late, and a throttled link's queue.
constexpr std::uint8_t ack_timeout_exponent = 16;
constexpr std::uint8_t write_retries = 7;
// Hardware answers within this. Anything slower is waited for asleep.
constexpr std::chrono::microseconds spin_time{50};

void start_connection(ibv_qp* queue, std::uint32_t peer_queue, const ibv_ah_attr& path, ibv_mtu mtu) {
  move_to_state(
      queue, IBV_QPS_RTR, {.path_mtu = mtu, .dest_qp_num = peer_queue, .ah_attr = path, .max_dest_rd_atomic = 1},
      IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
  move_to_state(queue, IBV_QPS_RTS, {.max_rd_atomic = 1, .timeout = ack_timeout_exponent, .retry_cnt = write_retries},
                IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

}  // namespace

Flows::Flows(const VerbsPort& port, const RegisteredMemory& memory)
    : port_(port),
      memory_(memory),
      completions_(port.context(), (counted + callers) * max_writes_of_a_flow, CompletionQueue::Wakes::through_fd),
      flows_(counted + callers) {
  for (Flow& flow : flows_) {
    auto shape = queue_shape(IBV_QPT_RC, completions_, max_writes_of_a_flow, 1);
    flow.queue.reset(created(ibv_create_qp(port.domain(), &shape), "ibv_create_qp"));
    port.initialize(flow.queue.get(), {.qp_access_flags = IBV_ACCESS_REMOTE_WRITE}, IBV_QP_ACCESS_FLAGS);
  }
}

std::vector<std::uint32_t> Flows::queue_numbers() const {
  std::vector<std::uint32_t> numbers;
  numbers.reserve(flows_.size());
  for (const Flow& flow : flows_) numbers.push_back(flow.queue->qp_num);
  return numbers;
}

bool Flows::connect(const MeterAddress& peer) {
  peer_ = peer;
  const auto path = port_.path_to(peer.at);
  if (!path || peer.flows.size() != flows_.size()) return false;
  const auto peer_mtu = static_cast<ibv_mtu>(IBV_MTU_256 + std::countr_zero(peer.mtu / 256));
  try {
    for (std::size_t index = 0; index < flows_.size(); ++index)
      start_connection(flows_[index].queue.get(), peer.flows[index], *path,
                       std::min(peer_mtu, port_.attributes().active_mtu));
  } catch (const std::system_error&) {
    return false;
  }
  return true;
}

bool Flows::post(std::size_t flow, const Write& write) {
  Flow& own = flows_.at(flow);
  if (own.has_failed || own.under_way.size() == max_writes_of_a_flow) return false;
  ibv_send_wr request{.wr_id = flow, .opcode = IBV_WR_RDMA_WRITE};
  request.wr.rdma = {peer_.memory + write.to, peer_.rkey};
  const Time now = Clock::now();
  if (!post_send(own.queue.get(), request, memory_.piece(write.from, write.bytes))) return false;
  own.under_way.emplace_back(now, write.bytes);
  return true;
}

std::optional<std::size_t> Flows::next_working(std::size_t most_under_way) {
  for (std::size_t tried = 0; tried < counted; ++tried) {
    const std::size_t index = turn_++ % counted;
    const Flow& flow = flows_[index];
    if (flow.has_passed && !flow.has_failed && flow.under_way.size() <= most_under_way) return index;
  }
  return std::nullopt;
}

int Flows::working() const {
  return static_cast<int>(
      std::count_if(flows_.begin(), flows_.begin() + counted, [](const Flow& flow) { return flow.has_passed; }));
}

std::vector<FinishedWrite> Flows::finished(Time until) {
  std::vector<FinishedWrite> writes;
  for (const Time began = Clock::now();;) {
    while (const auto completion = completions_.next()) {
      Flow& flow = flows_.at(completion->wr_id);
      const bool has_passed = completion->status == IBV_WC_SUCCESS;
      (has_passed ? flow.has_passed : flow.has_failed) = true;
      const auto [posted, bytes] = flow.under_way.front();
      flow.under_way.pop_front();
      writes.push_back({completion->wr_id, has_passed ? bytes : 0, Clock::now() - posted});
    }
    const Time now = Clock::now();
    if (!writes.empty() || now >= until) return writes;
    pollfd channel{.fd = completions_.fd(), .events = POLLIN};
    if (now - began > spin_time && poll(&channel, 1, milliseconds_until(until, now)) > 0) completions_.rearm();
  }
}

}  // namespace fabric_check
