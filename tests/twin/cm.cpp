// Takes the place of librdmacm on a twin whose shape asks for it: reliable connections between IPv4 addresses on RoCE.
// Their set-up goes over Unix sockets that no fault touches, and their data over the stand-in's wire.
#include <rdma/rdma_cma.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <string>

#include "tests/twin/verbs/cable.hpp"

namespace {

struct Letter {
  rdma_cm_event_type kind = RDMA_CM_EVENT_ESTABLISHED;
  sockaddr_in from{};
  std::uint32_t queue = 0;
  std::uint8_t traffic_class = 0;
  std::uint8_t note_bytes = 0;
  std::array<char, 56> note{};
};

struct Id : rdma_cm_id {
  int socket = -1;
  int gid_index = 0;
  Letter peer;  // Its address, and once it has written, its queue pair.
};

struct Event : rdma_cm_event {
  Letter letter;
};

struct Channel : rdma_event_channel {
  int own_news = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC | EFD_SEMAPHORE);
  std::deque<std::pair<Id*, rdma_cm_event_type>> own_events;
};

int fail(int error) {
  errno = error;
  return error == 0 ? 0 : -1;
}

sockaddr_un mailbox_of(const sockaddr_in& address) {
  sockaddr_un box{.sun_family = AF_UNIX};
  (std::string{twin::wire_root} + "/cm/" + std::to_string(address.sin_addr.s_addr) + "." +
   std::to_string(address.sin_port))
      .copy(box.sun_path, sizeof box.sun_path - 1);
  return box;
}

ibv_gid gid_of(const sockaddr_in& address) {
  ibv_gid gid{};
  gid.raw[10] = gid.raw[11] = 0xff;
  std::memcpy(&gid.raw[12], &address.sin_addr, sizeof address.sin_addr);
  return gid;
}

// As in the real library, a device is opened once and stays open.
bool find_device(Id& id) {
  static auto& contexts = *new std::map<std::string, ibv_context*>;
  const ibv_gid wanted = gid_of(id.route.addr.src_sin);
  ibv_device** devices = ibv_get_device_list(nullptr);
  for (ibv_device** device = devices; devices != nullptr && *device != nullptr; ++device) {
    ibv_context*& context = contexts[ibv_get_device_name(*device)];
    if (context == nullptr) context = ibv_open_device(*device);
    ibv_gid gid{};
    // Of an address's two slots, the later is for RoCE v2.
    for (int index = 0; context != nullptr && ibv_query_gid(context, 1, index, &gid) == 0; ++index) {
      if (std::memcmp(&gid, &wanted, sizeof gid) == 0) id.verbs = context, id.gid_index = index, id.port_num = 1;
    }
  }
  if (devices != nullptr) ibv_free_device_list(devices);
  return id.verbs != nullptr;
}

int announce(Id& id, rdma_cm_event_type kind) {
  auto& channel = *static_cast<Channel*>(id.channel);
  channel.own_events.emplace_back(&id, kind);
  return eventfd_write(channel.own_news, 1);
}

int write_to_peer(Id& id, rdma_cm_event_type kind, const void* note, std::uint8_t note_bytes) {
  Letter letter{kind, id.route.addr.src_sin, id.qp == nullptr ? 0 : id.qp->qp_num, id.peer.traffic_class, note_bytes};
  if (note_bytes > letter.note.size()) return fail(EINVAL);
  if (note_bytes > 0) std::memcpy(letter.note.data(), note, note_bytes);
  const sockaddr_un box = mailbox_of(id.peer.from);
  if (sendto(id.socket, &letter, sizeof letter, 0, reinterpret_cast<const sockaddr*>(&box), sizeof box) > 0) return 0;
  return announce(id, RDMA_CM_EVENT_REJECTED);
}

int start_queue(Id& id) {
  ibv_port_attr port{};
  if (const int error = ibv_query_port(id.verbs, id.port_num, &port)) return fail(error);
  ibv_qp_attr terms{.qp_state = IBV_QPS_RTR, .path_mtu = port.active_mtu, .dest_qp_num = id.peer.queue};
  terms.ah_attr = {.grh = {.dgid = gid_of(id.peer.from),
                           .sgid_index = static_cast<std::uint8_t>(id.gid_index),
                           .traffic_class = id.peer.traffic_class},
                   .is_global = 1,
                   .port_num = id.port_num};
  terms.min_rnr_timer = 12, terms.timeout = 18, terms.retry_cnt = terms.rnr_retry = 7;
  if (const int error = ibv_modify_qp(id.qp, &terms,
                                      IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER))
    return fail(error);
  terms.qp_state = IBV_QPS_RTS;
  return fail(ibv_modify_qp(
      id.qp, &terms,
      IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

// Gives the id that the letter's event is about.
Id* take_letter(Id& id, Letter& letter) {
  if (letter.kind != RDMA_CM_EVENT_CONNECT_REQUEST) {
    id.peer.queue = letter.queue;
    if (letter.kind == RDMA_CM_EVENT_ESTABLISHED && start_queue(id) != 0) letter.kind = RDMA_CM_EVENT_CONNECT_ERROR;
    return &id;
  }
  rdma_cm_id* caller = nullptr;
  rdma_create_id(id.channel, &caller, id.context, id.ps);
  rdma_bind_addr(caller, &id.route.addr.src_addr);
  static_cast<Id*>(caller)->peer = letter;
  return static_cast<Id*>(caller);
}

}  // namespace

rdma_event_channel* rdma_create_event_channel() {
  auto* channel = new Channel{{epoll_create1(EPOLL_CLOEXEC)}};
  epoll_event own{.events = EPOLLIN};
  epoll_ctl(channel->fd, EPOLL_CTL_ADD, channel->own_news, &own);
  return channel;
}

void rdma_destroy_event_channel(rdma_event_channel* channel) {
  close(channel->fd);
  close(static_cast<Channel*>(channel)->own_news);
  delete static_cast<Channel*>(channel);
}

int rdma_create_id(rdma_event_channel* channel, rdma_cm_id** id, void* context, rdma_port_space ps) {
  *id = new Id{{.channel = channel, .context = context, .ps = ps}};
  return 0;
}

int rdma_destroy_id(rdma_cm_id* id) {
  auto* own = static_cast<Id*>(id);
  for (auto& [subject, kind] : static_cast<Channel*>(id->channel)->own_events) {
    if (subject == own) subject = nullptr;
  }
  if (own->socket >= 0) close(own->socket), unlink(mailbox_of(id->route.addr.src_sin).sun_path);
  delete own;
  return 0;
}

// It always picks the port.
int rdma_bind_addr(rdma_cm_id* id, sockaddr* addr) {
  auto& own = *static_cast<Id*>(id);
  sockaddr_in& source = id->route.addr.src_sin;
  std::memcpy(&source, addr, sizeof source);
  if (addr->sa_family != AF_INET || !find_device(own)) return fail(ENODEV);
  own.socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  for (;;) {
    if (getrandom(&source.sin_port, sizeof source.sin_port, 0) <= 0 || source.sin_port == 0) continue;
    const sockaddr_un box = mailbox_of(source);
    if (bind(own.socket, reinterpret_cast<const sockaddr*>(&box), sizeof box) == 0) break;
    if (errno != EADDRINUSE) return -1;
  }
  chmod(mailbox_of(source).sun_path, 0666);
  epoll_event news{.events = EPOLLIN, .data = {.ptr = &own}};
  return epoll_ctl(id->channel->fd, EPOLL_CTL_ADD, own.socket, &news);
}

__be16 rdma_get_src_port(rdma_cm_id* id) { return id->route.addr.src_sin.sin_port; }

int rdma_listen(rdma_cm_id* /*id*/, int /*backlog*/) { return 0; }

int rdma_set_option(rdma_cm_id* id, int level, int optname, void* optval, std::size_t optlen) {
  if (level != RDMA_OPTION_ID || optname != RDMA_OPTION_ID_TOS || optlen != 1) return fail(EINVAL);
  static_cast<Id*>(id)->peer.traffic_class = *static_cast<std::uint8_t*>(optval);
  return 0;
}

int rdma_resolve_addr(rdma_cm_id* id, sockaddr* src_addr, sockaddr* dst_addr, int /*timeout_ms*/) {
  auto& own = *static_cast<Id*>(id);
  std::memcpy(&own.peer.from, dst_addr, sizeof own.peer.from);
  return rdma_bind_addr(id, src_addr) != 0 ? -1 : announce(own, RDMA_CM_EVENT_ADDR_RESOLVED);
}

int rdma_resolve_route(rdma_cm_id* id, int /*timeout_ms*/) {
  return announce(*static_cast<Id*>(id), RDMA_CM_EVENT_ROUTE_RESOLVED);
}

int rdma_create_qp(rdma_cm_id* id, ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  id->qp = ibv_create_qp(pd, qp_init_attr);
  if (id->qp == nullptr) return -1;
  ibv_qp_attr terms{.qp_state = IBV_QPS_INIT, .port_num = id->port_num};
  return fail(ibv_modify_qp(id->qp, &terms, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
}

void rdma_destroy_qp(rdma_cm_id* id) {
  ibv_destroy_qp(id->qp);
  id->qp = nullptr;
}

int rdma_connect(rdma_cm_id* id, rdma_conn_param* conn_param) {
  return write_to_peer(*static_cast<Id*>(id), RDMA_CM_EVENT_CONNECT_REQUEST, conn_param->private_data,
                       conn_param->private_data_len);
}

int rdma_accept(rdma_cm_id* id, rdma_conn_param* /*conn_param*/) {
  auto& own = *static_cast<Id*>(id);
  if (start_queue(own) != 0 || write_to_peer(own, RDMA_CM_EVENT_ESTABLISHED, nullptr, 0) != 0) return -1;
  return announce(own, RDMA_CM_EVENT_ESTABLISHED);
}

int rdma_reject(rdma_cm_id* id, const void* private_data, std::uint8_t private_data_len) {
  return write_to_peer(*static_cast<Id*>(id), RDMA_CM_EVENT_REJECTED, private_data, private_data_len);
}

// It never blocks.
int rdma_get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) {
  auto& own = *static_cast<Channel*>(channel);
  for (epoll_event news{}; epoll_wait(channel->fd, &news, 1, 0) == 1;) {
    auto* id = static_cast<Id*>(news.data.ptr);
    Letter letter;
    if (eventfd_t one = 0; id == nullptr && eventfd_read(own.own_news, &one) == 0) {
      std::tie(id, letter.kind) = own.own_events.front();
      own.own_events.pop_front();
    } else if (id != nullptr) {
      id = recv(id->socket, &letter, sizeof letter, 0) > 0 ? take_letter(*id, letter) : nullptr;
    }
    if (id == nullptr) continue;
    auto* made = new Event{{.id = id, .event = letter.kind}, letter};
    made->param.conn = {.private_data = made->letter.note.data(), .private_data_len = letter.note_bytes};
    *event = made;
    return 0;
  }
  return fail(EAGAIN);
}

int rdma_ack_cm_event(rdma_cm_event* event) {
  delete static_cast<Event*>(event);
  return 0;
}
