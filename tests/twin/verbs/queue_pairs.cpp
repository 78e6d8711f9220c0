// Queue pairs and their states, by the table of ibv_modify_qp(3).
#include <sys/random.h>
#include <unistd.h>

#include <array>

#include "tests/twin/verbs/wire.hpp"

namespace twin {
namespace {

constexpr std::uint32_t first_privileged_qkey = 0x80000000;
constexpr std::uint32_t first_queue_number = 0x100;
constexpr std::uint32_t max_inline_bytes = 828;

struct Transition {
  ibv_qp_type type;
  ibv_qp_state from;
  ibv_qp_state to;
  int required;
  int optional;
};

constexpr int place = IBV_QP_PKEY_INDEX | IBV_QP_PORT;
constexpr int connection_settings = IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER;
constexpr auto transitions = std::to_array<Transition>({
    {IBV_QPT_UD, IBV_QPS_RESET, IBV_QPS_INIT, place | IBV_QP_QKEY, 0},
    {IBV_QPT_UD, IBV_QPS_INIT, IBV_QPS_INIT, 0, place | IBV_QP_QKEY},
    {IBV_QPT_UD, IBV_QPS_INIT, IBV_QPS_RTR, 0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY},
    {IBV_QPT_UD, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QP_SQ_PSN, IBV_QP_QKEY},
    {IBV_QPT_UD, IBV_QPS_RTS, IBV_QPS_RTS, 0, IBV_QP_QKEY},
    {IBV_QPT_UD, IBV_QPS_SQE, IBV_QPS_RTS, 0, IBV_QP_QKEY},
    {IBV_QPT_RC, IBV_QPS_RESET, IBV_QPS_INIT, place | IBV_QP_ACCESS_FLAGS, 0},
    {IBV_QPT_RC, IBV_QPS_INIT, IBV_QPS_INIT, 0, place | IBV_QP_ACCESS_FLAGS},
    {IBV_QPT_RC, IBV_QPS_INIT, IBV_QPS_RTR,
     IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
     IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS},
    {IBV_QPT_RC, IBV_QPS_RTR, IBV_QPS_RTS,
     IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC,
     connection_settings},
    {IBV_QPT_RC, IBV_QPS_RTS, IBV_QPS_RTS, 0, connection_settings},
});

bool is_allowed(const QueuePair& queue, ibv_qp_state next, int mask) {
  const int given = mask & ~(IBV_QP_STATE | (next == IBV_QPS_RTS ? IBV_QP_CUR_STATE : 0));
  if (queue.state == IBV_QPS_RESET && next == IBV_QPS_ERR) return false;
  if (next == IBV_QPS_RESET || next == IBV_QPS_ERR) return given == 0;
  for (const Transition& step : transitions) {
    if (step.type != queue.qp_type || step.from != queue.state || step.to != next) continue;
    return (given & ~step.optional) == step.required;
  }
  return false;
}

ibv_qp_attr merged(ibv_qp_attr settings, const ibv_qp_attr& given, int mask) {
  const auto take = [&](int bit, auto ibv_qp_attr::*field) {
    if ((mask & bit) != 0) settings.*field = given.*field;
  };
  take(IBV_QP_PKEY_INDEX, &ibv_qp_attr::pkey_index);
  take(IBV_QP_PORT, &ibv_qp_attr::port_num);
  take(IBV_QP_QKEY, &ibv_qp_attr::qkey);
  take(IBV_QP_ACCESS_FLAGS, &ibv_qp_attr::qp_access_flags);
  take(IBV_QP_AV, &ibv_qp_attr::ah_attr);
  take(IBV_QP_PATH_MTU, &ibv_qp_attr::path_mtu);
  take(IBV_QP_DEST_QPN, &ibv_qp_attr::dest_qp_num);
  take(IBV_QP_RQ_PSN, &ibv_qp_attr::rq_psn);
  take(IBV_QP_SQ_PSN, &ibv_qp_attr::sq_psn);
  take(IBV_QP_MAX_QP_RD_ATOMIC, &ibv_qp_attr::max_rd_atomic);
  take(IBV_QP_MAX_DEST_RD_ATOMIC, &ibv_qp_attr::max_dest_rd_atomic);
  take(IBV_QP_MIN_RNR_TIMER, &ibv_qp_attr::min_rnr_timer);
  take(IBV_QP_TIMEOUT, &ibv_qp_attr::timeout);
  take(IBV_QP_RETRY_CNT, &ibv_qp_attr::retry_cnt);
  take(IBV_QP_RNR_RETRY, &ibv_qp_attr::rnr_retry);
  settings.rq_psn &= low_24_bits;
  settings.sq_psn &= low_24_bits;
  return settings;
}

int check_settings(const QueuePair& queue, const ibv_qp_attr& settings, int mask) {
  const Port* port = find_port(*queue.context->device, settings.port_num);
  if (port == nullptr || !port->pkey(settings.pkey_index)) return EINVAL;
  if (settings.qkey >= first_privileged_qkey && geteuid() != 0) return EPERM;
  if (settings.timeout > 31 || settings.retry_cnt > 7 || settings.rnr_retry > 7) return EINVAL;
  if (std::max(settings.max_rd_atomic, settings.max_dest_rd_atomic) > max_reads) return EINVAL;
  if ((mask & IBV_QP_AV) == 0) return 0;
  const bool known_mtu = settings.path_mtu >= IBV_MTU_256 && settings.path_mtu <= IBV_MTU_4096;
  return known_mtu && settings.ah_attr.port_num == settings.port_num ? 0 : EINVAL;
}

void reset(QueuePair& queue) {
  unplug(queue);
  queue.settings = {};
  queue.receives.clear();
  queue.slots_by_completion.clear();
  queue.unreaped_sends = queue.sends_since_completion = 0;
  queue.connection = {.attempt = queue.connection.attempt + 1};
  for (ibv_cq* completions : {queue.send_cq, queue.recv_cq}) {
    std::erase_if(static_cast<CompletionQueue*>(completions)->entries,
                  [&](const ibv_wc& completion) { return completion.qp_num == queue.qp_num; });
  }
}

void count_users(const QueuePair& queue, int change) {
  static_cast<Domain*>(queue.pd)->users += change;
  static_cast<CompletionQueue*>(queue.send_cq)->users += change;
  static_cast<CompletionQueue*>(queue.recv_cq)->users += change;
}

// Drawn, since processes that share a card share no table.
std::uint32_t unused_queue_number() {
  std::uint32_t number = 0;
  while (number < first_queue_number || number == low_24_bits || card().queues.contains(number)) {
    number = getrandom(&number, sizeof number, 0) > 0 ? number & low_24_bits : 0;
  }
  return number;
}

}  // namespace
}  // namespace twin

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  using namespace twin;
  const ibv_qp_init_attr& shape = *qp_init_attr;
  if ((shape.qp_type != IBV_QPT_UD && shape.qp_type != IBV_QPT_RC) || shape.srq != nullptr) return refused(EOPNOTSUPP);
  if (shape.send_cq == nullptr || shape.recv_cq == nullptr || shape.cap.max_inline_data > max_inline_bytes ||
      std::max(shape.cap.max_send_wr, shape.cap.max_recv_wr) > max_requests ||
      std::max(shape.cap.max_send_sge, shape.cap.max_recv_sge) > max_pieces) {
    return refused(EINVAL);
  }
  const std::lock_guard guard{card().lock};
  const Port* first = find_port(*pd->context->device, 1);
  if (shape.qp_type == IBV_QPT_UD && first != nullptr && first->cable.refuses_datagrams) return refused(EOPNOTSUPP);
  auto* queue = new QueuePair{{.context = pd->context,
                               .qp_context = shape.qp_context,
                               .pd = pd,
                               .send_cq = shape.send_cq,
                               .recv_cq = shape.recv_cq,
                               .qp_num = unused_queue_number(),
                               .state = IBV_QPS_RESET,
                               .qp_type = shape.qp_type},
                              shape};
  card().queues[queue->qp_num] = queue;
  count_users(*queue, 1);
  return queue;
}

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  using namespace twin;
  auto& queue = *static_cast<QueuePair*>(qp);
  Path path;
  if (const int error = (attr_mask & IBV_QP_AV) != 0 ? resolve_path(qp->context, attr->ah_attr, path) : 0) return error;
  const std::lock_guard guard{card().lock};
  const ibv_qp_state next = (attr_mask & IBV_QP_STATE) != 0 ? attr->qp_state : queue.state;
  if (!is_allowed(queue, next, attr_mask)) return EINVAL;
  if (next == IBV_QPS_RESET) {
    reset(queue);
  } else if (next == IBV_QPS_ERR) {
    break_queue(queue);
  } else {
    const ibv_qp_attr settings = merged(queue.settings, *attr, attr_mask);
    if (const int error = check_settings(queue, settings, attr_mask)) return error;
    queue.settings = settings;
    if ((attr_mask & IBV_QP_AV) != 0) queue.connection.path = path;
    if (const int error = (attr_mask & IBV_QP_PORT) != 0 ? plug_in(queue) : 0) return error;
  }
  queue.state = next;
  return 0;
}

int ibv_query_qp(ibv_qp* qp, ibv_qp_attr* attr, int /*attr_mask*/, ibv_qp_init_attr* init_attr) {
  const std::lock_guard guard{twin::card().lock};
  const auto& queue = *static_cast<twin::QueuePair*>(qp);
  *attr = queue.settings;
  attr->qp_state = attr->cur_qp_state = queue.state;
  attr->cap = queue.shape.cap;
  *init_attr = queue.shape;
  return 0;
}

int ibv_destroy_qp(ibv_qp* qp) {
  const std::lock_guard guard{twin::card().lock};
  auto* queue = static_cast<twin::QueuePair*>(qp);
  twin::reset(*queue);
  twin::count_users(*queue, -1);
  twin::card().queues.erase(queue->qp_num);
  delete queue;
  return 0;
}
