// Work requests, from their posting to their completion.
#include <algorithm>
#include <span>
#include <utility>

#include "tests/twin/verbs/wire.hpp"

namespace twin {
namespace {

bool is_supported(const QueuePair& queue, const ibv_send_wr& request) {
  const bool sends = request.opcode == IBV_WR_SEND || request.opcode == IBV_WR_SEND_WITH_IMM;
  if (queue.qp_type == IBV_QPT_UD) return sends && request.wr.ud.ah != nullptr;
  return sends || request.opcode == IBV_WR_RDMA_WRITE || request.opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

Request gather(const QueuePair& queue, const ibv_send_wr& posted) {
  Request request{posted};
  for (const ibv_sge& piece : std::span{posted.sg_list, static_cast<std::size_t>(posted.num_sge)}) {
    const char* memory = (posted.send_flags & IBV_SEND_INLINE) != 0
                             ? reinterpret_cast<const char*>(piece.addr)  // NOLINT(performance-no-int-to-ptr)
                             : registered(queue.pd, piece.lkey, piece.addr, piece.length, 0);
    if (memory == nullptr) return {.posted = posted, .fault = IBV_WC_LOC_PROT_ERR};
    request.bytes.append(memory, piece.length);
  }
  return request;
}

int post_one_send(QueuePair& queue, const ibv_send_wr& posted) {
  const ibv_qp_cap& most = queue.shape.cap;
  if (queue.state < IBV_QPS_RTS || !is_supported(queue, posted) ||
      std::cmp_greater(posted.num_sge, most.max_send_sge)) {
    return EINVAL;
  }
  if (queue.unreaped_sends == most.max_send_wr) return ENOMEM;
  Request request = gather(queue, posted);
  if ((posted.send_flags & IBV_SEND_INLINE) != 0 && request.bytes.size() > most.max_inline_data) return ENOMEM;
  const Port* port = find_port(*queue.context->device, queue.settings.port_num);
  if (port != nullptr && port->cable.largest_send > 0 && std::ssize(request.bytes) > port->cable.largest_send)
    return EINVAL;
  ++queue.unreaped_sends;
  if (queue.state != IBV_QPS_RTS) {
    complete_send(queue, posted, IBV_WC_WR_FLUSH_ERR);
  } else if (queue.qp_type == IBV_QPT_UD) {
    send_datagram(queue, request);
  } else {
    send_connected(queue, std::move(request));
  }
  return 0;
}

int post_one_receive(QueuePair& queue, const ibv_recv_wr& posted) {
  if (queue.state == IBV_QPS_RESET || std::cmp_greater(posted.num_sge, queue.shape.cap.max_recv_sge)) return EINVAL;
  if (queue.receives.size() == queue.shape.cap.max_recv_wr) return ENOMEM;
  queue.receives.push_back({posted.wr_id, {posted.sg_list, posted.sg_list + posted.num_sge}});
  if (queue.state == IBV_QPS_ERR) break_queue(queue);
  return 0;
}

template <typename Work>
int post_each(ibv_qp* queue, Work* first, Work** rejected, int (*post_one)(QueuePair&, const Work&)) {
  const std::lock_guard guard{card().lock};
  for (Work* work = first; work != nullptr; work = work->next) {
    if (const int error = post_one(*static_cast<QueuePair*>(queue), *work)) {
      *rejected = work;
      return error;
    }
  }
  return 0;
}

}  // namespace

int post_sends(ibv_qp* queue, ibv_send_wr* first, ibv_send_wr** rejected) {
  return post_each(queue, first, rejected, post_one_send);
}

int post_receives(ibv_qp* queue, ibv_recv_wr* first, ibv_recv_wr** rejected) {
  return post_each(queue, first, rejected, post_one_receive);
}

void complete_send(QueuePair& queue, const ibv_send_wr& request, ibv_wc_status status) {
  ++queue.sends_since_completion;
  if (status == IBV_WC_SUCCESS && queue.shape.sq_sig_all == 0 && (request.send_flags & IBV_SEND_SIGNALED) == 0) return;
  queue.slots_by_completion.push_back(std::exchange(queue.sends_since_completion, 0));
  const bool sent = request.opcode == IBV_WR_SEND || request.opcode == IBV_WR_SEND_WITH_IMM;
  add_completion(queue.send_cq, {.wr_id = request.wr_id,
                                 .status = status,
                                 .opcode = sent ? IBV_WC_SEND : IBV_WC_RDMA_WRITE,
                                 .qp_num = queue.qp_num});
}

void complete_receive(QueuePair& queue, ibv_wc completion, bool solicited) {
  completion.wr_id = queue.receives.front().id;
  completion.qp_num = queue.qp_num;
  queue.receives.pop_front();
  add_completion(queue.recv_cq, completion, solicited);
}

ibv_wc_status scatter(const QueuePair& queue, std::size_t offset, std::string_view bytes) {
  for (const ibv_sge& piece : queue.receives.front().pieces) {
    char* memory = registered(queue.pd, piece.lkey, piece.addr, piece.length, IBV_ACCESS_LOCAL_WRITE);
    if (memory == nullptr) return IBV_WC_LOC_PROT_ERR;
    const std::size_t skipped = std::min<std::size_t>(offset, piece.length);
    offset -= skipped;
    bytes.remove_prefix(bytes.copy(memory + skipped, piece.length - skipped));
  }
  return offset == 0 && bytes.empty() ? IBV_WC_SUCCESS : IBV_WC_LOC_LEN_ERR;
}

void break_queue(QueuePair& queue) {
  queue.state = IBV_QPS_ERR;
  for (const Request& request : std::exchange(queue.connection.requests, {})) {
    complete_send(queue, request.posted, IBV_WC_WR_FLUSH_ERR);
  }
  while (!queue.receives.empty()) complete_receive(queue, {.status = IBV_WC_WR_FLUSH_ERR, .opcode = IBV_WC_RECV});
}

}  // namespace twin
