// Reliable connections: sends and RDMA writes, with acknowledgements, retries and time-outs.
#include <cstring>

#include "tests/twin/verbs/events.hpp"
#include "tests/twin/verbs/wire.hpp"

namespace twin {
namespace {

using namespace std::chrono_literals;

// Far slower than any card, so that a figure says more of the link than of the machine's load.
constexpr std::chrono::microseconds round_trip = 400us;
constexpr std::chrono::milliseconds not_ready_pause = 1ms;
constexpr std::chrono::nanoseconds timeout_unit = 4096ns;
constexpr int endless_retries = 7;

bool is_write(ibv_wr_opcode opcode) { return opcode == IBV_WR_RDMA_WRITE || opcode == IBV_WR_RDMA_WRITE_WITH_IMM; }

std::string_view current_chunk(const Connection& link) {
  return std::string_view{link.requests.front().bytes}.substr(link.acknowledged, max_chunk_bytes);
}

void fail_request(QueuePair& queue, ibv_wc_status status) {
  complete_send(queue, queue.connection.requests.front().posted, status);
  queue.connection.requests.pop_front();
  break_queue(queue);
}

// Anything that happens to the connection meanwhile cancels it.
void unless_overtaken(QueuePair& queue, Clock::time_point time, void (*work)(QueuePair&)) {
  at_time(time, queue, [attempt = ++queue.connection.attempt, work](QueuePair& same) {
    if (same.connection.attempt == attempt && !same.connection.requests.empty()) work(same);
  });
}

void time_out(QueuePair& queue);

void send_chunk(QueuePair& queue) {
  Connection& link = queue.connection;
  const Request& request = link.requests.front();
  if (request.fault != IBV_WC_SUCCESS) return fail_request(queue, request.fault);
  const std::string_view chunk = current_chunk(link);
  link.awaits_answer = true;
  link.sent_at = Clock::now();
  transmit(queue, link.path,
           {.kind = Packet::Kind::request,
            .to_queue = queue.settings.dest_qp_num,
            .largest_bytes = std::min(static_cast<int>(chunk.size()), bytes_in(queue.settings.path_mtu)),
            .opcode = request.posted.opcode,
            .solicited = (request.posted.send_flags & IBV_SEND_SOLICITED) != 0,
            .immediate = request.posted.imm_data,
            .key = request.posted.wr.rdma.rkey,
            .sequence = queue.settings.sq_psn,
            .address = request.posted.wr.rdma.remote_addr,
            .offset = link.acknowledged,
            .total_bytes = request.bytes.size()},
           chunk);
  if (queue.settings.timeout != 0) {
    unless_overtaken(queue, link.sent_at + timeout_unit * (1L << queue.settings.timeout), time_out);
  }
}

void time_out(QueuePair& queue) {
  const bool gives_up = queue.connection.timeouts++ == queue.settings.retry_cnt;
  if (const Port* port = port_of(queue)) count_timeout(*port, gives_up);
  if (gives_up) return fail_request(queue, IBV_WC_RETRY_EXC_ERR);
  send_chunk(queue);
}

void finish_chunk(QueuePair& queue) {
  Connection& link = queue.connection;
  queue.settings.sq_psn = (queue.settings.sq_psn + 1) & low_24_bits;
  link.timeouts = link.refusals = 0;
  link.acknowledged += current_chunk(link).size();
  if (link.acknowledged == link.requests.front().bytes.size()) {
    complete_send(queue, link.requests.front().posted, IBV_WC_SUCCESS);
    link.requests.pop_front();
    link.acknowledged = 0;
  }
  if (!link.requests.empty()) send_chunk(queue);
}

void take_answer(QueuePair& queue, const Packet& answer) {
  Connection& link = queue.connection;
  if (!link.awaits_answer || answer.sequence != queue.settings.sq_psn) return;
  link.awaits_answer = false;
  if (answer.status == IBV_WC_SUCCESS) {
    const Cable& cable = port_of(queue)->cable;
    const bool is_loopback = answer.from_station == cable.station;
    const int mbit = std::max(1, is_loopback ? cable.card_mbit : std::min({answer.mbit, cable.mbit, cable.card_mbit}));
    Clock::time_point& busy_until = card().busy_until[{cable.network, cable.station}];
    busy_until = std::max(busy_until, link.sent_at) + std::chrono::microseconds{8 * current_chunk(link).size() / mbit};
    return unless_overtaken(queue, busy_until + round_trip, finish_chunk);
  }
  const bool may_retry = queue.settings.rnr_retry == endless_retries || link.refusals++ < queue.settings.rnr_retry;
  if (answer.status != IBV_WC_RNR_RETRY_EXC_ERR || !may_retry) return fail_request(queue, answer.status);
  unless_overtaken(queue, Clock::now() + not_ready_pause, send_chunk);
}

// Gives the status that the sender is to see.
ibv_wc_status carry_out(QueuePair& queue, const Packet& request, std::string_view payload) {
  const bool needs_receive = request.opcode != IBV_WR_RDMA_WRITE;
  // Every packet but the last must fill the MTU.
  const int expected_bytes = std::min(static_cast<int>(payload.size()), bytes_in(queue.settings.path_mtu));
  if (request.largest_bytes != expected_bytes) return IBV_WC_REM_INV_REQ_ERR;
  if (needs_receive && queue.receives.empty()) return IBV_WC_RNR_RETRY_EXC_ERR;
  ibv_wc completion{.opcode = is_write(request.opcode) ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
                    .byte_len = static_cast<std::uint32_t>(request.total_bytes),
                    .src_qp = request.from_queue,
                    .wc_flags = request.opcode == IBV_WR_SEND ? 0 : unsigned{IBV_WC_WITH_IMM}};
  completion.imm_data = request.immediate;
  if (!is_write(request.opcode)) {
    completion.status = scatter(queue, request.offset, payload);
  } else if (request.total_bytes > 0) {
    char* memory = registered(queue.pd, request.key, request.address, request.total_bytes, IBV_ACCESS_REMOTE_WRITE);
    if (memory == nullptr || (queue.settings.qp_access_flags & IBV_ACCESS_REMOTE_WRITE) == 0) {
      return IBV_WC_REM_ACCESS_ERR;
    }
    payload.copy(memory + request.offset, payload.size());
  }
  const bool good = completion.status == IBV_WC_SUCCESS;
  if (needs_receive && (!good || request.offset + payload.size() == request.total_bytes)) {
    complete_receive(queue, completion, request.solicited);
  }
  if (good) return IBV_WC_SUCCESS;
  return completion.status == IBV_WC_LOC_LEN_ERR ? IBV_WC_REM_INV_REQ_ERR : IBV_WC_REM_OP_ERR;
}

void take_request(QueuePair& queue, const Packet& request, std::string_view payload) {
  Connection& link = queue.connection;
  Packet answer{.kind = Packet::Kind::answer, .to_queue = queue.settings.dest_qp_num, .sequence = request.sequence};
  if (request.sequence == queue.settings.rq_psn) {
    answer.status = carry_out(queue, request, payload);
    if (answer.status == IBV_WC_SUCCESS) {
      link.last_taken = request.sequence;
      queue.settings.rq_psn = (request.sequence + 1) & low_24_bits;
    }
  } else if (request.sequence != link.last_taken) {
    return;
  }
  transmit(queue, link.path, answer, {});
  if (answer.status != IBV_WC_SUCCESS && answer.status != IBV_WC_RNR_RETRY_EXC_ERR) break_queue(queue);
}

}  // namespace

void send_connected(QueuePair& queue, Request request) {
  queue.connection.requests.push_back(std::move(request));
  if (queue.connection.requests.size() == 1) send_chunk(queue);
}

void take_connected(QueuePair& queue, const Packet& packet, std::string_view payload) {
  if (packet.from_station != queue.connection.path.station) return;
  if (packet.kind == Packet::Kind::answer) return take_answer(queue, packet);
  take_request(queue, packet, payload);
}

}  // namespace twin
