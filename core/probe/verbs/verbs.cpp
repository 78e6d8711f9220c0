#include "core/probe/verbs/verbs.hpp"

#include <dlfcn.h>
#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "core/base/system/calls.hpp"
#include "core/base/system/files.hpp"
#include "core/probe/access_faults.hpp"

namespace fabric_check {
namespace {

// Enough for routed RoCE.
constexpr std::uint8_t hop_limit = 64;
// Queue pairs 0 and 1 carry management traffic, except on EFA.
constexpr std::uint32_t first_ordinary_queue = 2;

// NCCL reads an InfiniBand GID as eight groups of 16 bits. One group holds the LID by which a router reaches the port,
// and the next holds the subnet's number.
constexpr std::size_t forwarding_group = 2;
constexpr std::size_t subnet_group = 3;

std::uint16_t group_of(std::span<const std::uint8_t, sizeof(ibv_gid)> gid, std::size_t group) {
  return static_cast<std::uint16_t>(gid[2 * group] << 8 | gid[2 * group + 1]);
}

std::vector<std::string> installed_verbs_providers() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&ibv_open_device), &library) == 0) return {};
  const std::string path = library.dli_fname;
  return list_directory(path.substr(0, path.rfind('/')) + "/libibverbs");
}

}  // namespace

Owned<ibv_context, ibv_close_device> open_verbs_device(const Port& port) {
  int count = 0;
  const Owned<ibv_device*, ibv_free_device_list> devices{ibv_get_device_list(&count)};
  require(devices || errno == ENOSYS, "ibv_get_device_list");
  for (int i = 0; i < count; ++i) {
    ibv_device* device = devices.get()[i];
    if (port.device == ibv_get_device_name(device)) {
      return Owned<ibv_context, ibv_close_device>{created(ibv_open_device(device), "ibv_open_device")};
    }
  }
  throw explain_unlisted_device(port, QuietLibraries::complaints(), installed_verbs_providers());
}

ibv_port_attr query_port(ibv_context* context, int number) {
  ibv_port_attr attributes{};
  require_zero(ibv_query_port(context, static_cast<std::uint8_t>(number), &attributes), "ibv_query_port");
  attributes.active_mtu = std::clamp(attributes.active_mtu, IBV_MTU_256, IBV_MTU_4096);
  return attributes;
}

void make_nonblocking(int fd) { require(fcntl(fd, F_SETFL, O_NONBLOCK) == 0, "fcntl"); }

VerbsPort::VerbsPort(const Port& port, const PortChoice& choice)
    : context_(open_verbs_device(port)),
      domain_(created(ibv_alloc_pd(context()), "ibv_alloc_pd")),
      fabric_(port.fabric),
      number_(static_cast<std::uint8_t>(port.number)),
      attributes_(query_port(context(), port.number)),
      path_(choice.path) {
  const auto slots = find_slots(port, choice);
  if (!slots) throw AccessError{slots.error()};
  slots_ = *slots;
  require_zero(ibv_query_gid(context(), number_, slots_.gid, &gid_), "ibv_query_gid");
}

QueueAddress VerbsPort::address_of(std::uint32_t queue) const {
  const bool has_lid = attributes_.link_layer == IBV_LINK_LAYER_INFINIBAND;
  QueueAddress address{
      .lid = has_lid ? attributes_.lid : std::uint16_t{0},
      .queue = queue,
      .needs_header = !traits_of(fabric_).routes_by_gid && (attributes_.flags & IBV_QPF_GRH_REQUIRED) != 0};
  std::memcpy(&address.gid, &gid_, sizeof gid_);
  return address;
}

std::optional<ibv_ah_attr> VerbsPort::path_to(const QueueAddress& peer) const {
  const bool by_gid = traits_of(fabric_).routes_by_gid;
  if (by_gid ? IN6_IS_ADDR_UNSPECIFIED(&peer.gid) : peer.lid == 0) return std::nullopt;
  if (traits_of(fabric_).has_special_queues && peer.queue < first_ordinary_queue) return std::nullopt;
  ibv_ah_attr path{.dlid = peer.lid, .sl = static_cast<std::uint8_t>(path_.service_level), .port_num = number_};
  const bool is_routed = fabric_ == Fabric::ib && !IN6_IS_ADDR_UNSPECIFIED(&peer.gid) &&
                         group_of(peer.gid.s6_addr, subnet_group) != group_of(gid_.raw, subnet_group);
  if (const std::uint16_t forwarding_lid = group_of(peer.gid.s6_addr, forwarding_group);
      is_routed && forwarding_lid != 0)
    path.dlid = forwarding_lid;
  if (by_gid || is_routed || peer.needs_header || (attributes_.flags & IBV_QPF_GRH_REQUIRED) != 0) {
    path.is_global = 1;
    path.grh = {.sgid_index = static_cast<std::uint8_t>(slots_.gid),
                .hop_limit = hop_limit,
                .traffic_class = static_cast<std::uint8_t>(path_.traffic_class)};
    std::memcpy(&path.grh.dgid, &peer.gid, sizeof peer.gid);
  }
  return path;
}

void VerbsPort::initialize(ibv_qp* queue, ibv_qp_attr attributes, int mask) const {
  attributes.pkey_index = static_cast<std::uint16_t>(slots_.pkey);
  attributes.port_num = number_;
  move_to_state(queue, IBV_QPS_INIT, attributes, mask | IBV_QP_PKEY_INDEX | IBV_QP_PORT);
}

void move_to_state(ibv_qp* queue, ibv_qp_state state, ibv_qp_attr attributes, int mask) {
  attributes.qp_state = state;
  require_zero(ibv_modify_qp(queue, &attributes, mask | IBV_QP_STATE), "ibv_modify_qp");
}

RegisteredMemory::RegisteredMemory(ibv_pd* domain, std::size_t size, unsigned access) {
  const auto page = static_cast<std::size_t>(getpagesize());
  bytes_.reset(created(static_cast<char*>(std::aligned_alloc(page, (size + page - 1) / page * page)), "malloc"));
  std::memset(bytes_.get(), 0, size);
  // The parentheses choose the function, which every libibverbs has, over the macro.
  region_.reset(created((ibv_reg_mr)(domain, bytes_.get(), size, static_cast<int>(access)), "ibv_reg_mr"));
}

ibv_sge RegisteredMemory::piece(std::size_t offset, std::size_t size) const {
  return {reinterpret_cast<std::uintptr_t>(at(offset)), static_cast<std::uint32_t>(size), region_->lkey};
}

std::size_t affordable_pieces(std::size_t piece_bytes, std::size_t least, std::size_t most) {
  constexpr std::size_t shares = 4;
  return std::clamp<std::uint64_t>(locked_memory_limit() / shares / piece_bytes, least, most);
}

bool post_receive(ibv_qp* queue, std::uint64_t id, ibv_sge piece) {
  ibv_recv_wr request{.wr_id = id, .sg_list = &piece, .num_sge = piece.length > 0 ? 1 : 0};
  ibv_recv_wr* refused = nullptr;
  errno = ibv_post_recv(queue, &request, &refused);
  return errno == 0;
}

bool post_send(ibv_qp* queue, ibv_send_wr request, ibv_sge piece) {
  request.sg_list = &piece;
  request.num_sge = piece.length > 0 ? 1 : 0;
  request.send_flags = IBV_SEND_SIGNALED;
  ibv_send_wr* refused = nullptr;
  errno = ibv_post_send(queue, &request, &refused);
  return errno == 0;
}

CompletionQueue::CompletionQueue(ibv_context* context, std::size_t depth, Wakes wakes) {
  if (wakes == Wakes::through_fd) {
    channel_.reset(created(ibv_create_comp_channel(context), "ibv_create_comp_channel"));
    make_nonblocking(channel_->fd);
  }
  queue_.reset(created(ibv_create_cq(context, static_cast<int>(depth), nullptr, channel_.get(), 0), "ibv_create_cq"));
  if (channel_) require_zero(ibv_req_notify_cq(get(), 0), "ibv_req_notify_cq");
}

std::optional<ibv_wc> CompletionQueue::next() {
  ibv_wc completion{};
  if (ibv_poll_cq(get(), 1, &completion) != 1) return std::nullopt;
  return completion;
}

void CompletionQueue::rearm() {
  ibv_cq* queue = nullptr;
  void* unused = nullptr;
  if (ibv_get_cq_event(channel_.get(), &queue, &unused) != 0) return;
  ibv_ack_cq_events(queue, 1);
  ibv_req_notify_cq(queue, 0);
}

ibv_qp_init_attr queue_shape(ibv_qp_type type, const CompletionQueue& completions, std::size_t sends,
                             std::size_t receives) {
  return {.send_cq = completions.get(),
          .recv_cq = completions.get(),
          .cap = {.max_send_wr = static_cast<std::uint32_t>(sends),
                  .max_recv_wr = static_cast<std::uint32_t>(receives),
                  .max_send_sge = 1,
                  .max_recv_sge = 1},
          .qp_type = type,
          .sq_sig_all = 1};
}

}  // namespace fabric_check
