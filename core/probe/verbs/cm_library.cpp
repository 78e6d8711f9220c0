// librdmacm is opened at its first use, so that the helper starts where only libibverbs is installed. Each of its
// functions that the probe calls is defined here, and passes the call on.
#include <dlfcn.h>
#include <rdma/rdma_cma.h>

#include <cerrno>

namespace {

void* rdmacm_symbol(const char* name) {
  static void* const library = dlopen("librdmacm.so.1", RTLD_NOW);
  return library == nullptr ? nullptr : dlsym(library, name);
}

}  // namespace

#define FABRIC_CHECK_CM(function) (reinterpret_cast<decltype(&(function))>(rdmacm_symbol(#function)))

// Every other call needs a channel.
rdma_event_channel* rdma_create_event_channel() {
  if (auto* create = FABRIC_CHECK_CM(rdma_create_event_channel)) return create();
  errno = ELIBACC;
  return nullptr;
}

void rdma_destroy_event_channel(rdma_event_channel* channel) { FABRIC_CHECK_CM(rdma_destroy_event_channel)(channel); }

int rdma_create_id(rdma_event_channel* channel, rdma_cm_id** id, void* context, rdma_port_space ps) {
  return FABRIC_CHECK_CM(rdma_create_id)(channel, id, context, ps);
}

int rdma_destroy_id(rdma_cm_id* id) { return FABRIC_CHECK_CM(rdma_destroy_id)(id); }

int rdma_bind_addr(rdma_cm_id* id, sockaddr* addr) { return FABRIC_CHECK_CM(rdma_bind_addr)(id, addr); }

int rdma_listen(rdma_cm_id* id, int backlog) { return FABRIC_CHECK_CM(rdma_listen)(id, backlog); }

__be16 rdma_get_src_port(rdma_cm_id* id) { return FABRIC_CHECK_CM(rdma_get_src_port)(id); }

int rdma_set_option(rdma_cm_id* id, int level, int optname, void* optval, size_t optlen) {
  return FABRIC_CHECK_CM(rdma_set_option)(id, level, optname, optval, optlen);
}

int rdma_resolve_addr(rdma_cm_id* id, sockaddr* src_addr, sockaddr* dst_addr, int timeout_ms) {
  return FABRIC_CHECK_CM(rdma_resolve_addr)(id, src_addr, dst_addr, timeout_ms);
}

int rdma_resolve_route(rdma_cm_id* id, int timeout_ms) { return FABRIC_CHECK_CM(rdma_resolve_route)(id, timeout_ms); }

int rdma_create_qp(rdma_cm_id* id, ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  return FABRIC_CHECK_CM(rdma_create_qp)(id, pd, qp_init_attr);
}

void rdma_destroy_qp(rdma_cm_id* id) { FABRIC_CHECK_CM(rdma_destroy_qp)(id); }

int rdma_connect(rdma_cm_id* id, rdma_conn_param* conn_param) { return FABRIC_CHECK_CM(rdma_connect)(id, conn_param); }

int rdma_accept(rdma_cm_id* id, rdma_conn_param* conn_param) { return FABRIC_CHECK_CM(rdma_accept)(id, conn_param); }

int rdma_reject(rdma_cm_id* id, const void* private_data, uint8_t private_data_len) {
  return FABRIC_CHECK_CM(rdma_reject)(id, private_data, private_data_len);
}

int rdma_get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) {
  return FABRIC_CHECK_CM(rdma_get_cm_event)(channel, event);
}

int rdma_ack_cm_event(rdma_cm_event* event) { return FABRIC_CHECK_CM(rdma_ack_cm_event)(event); }
