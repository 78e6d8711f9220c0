// A connection carries datagrams one way, from the side that connected, because on iWARP that side must send first.
// Each is acknowledged by an empty message before the next leaves, because iWARP drops a connection that has no
// receive posted. Large datagrams have a connection of their own, so that losing them does not hold up small ones.
#include "core/probe/verbs/cm_port.hpp"

#include <ifaddrs.h>
#include <rdma/rdma_cma.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "core/base/system/calls.hpp"
#include "core/base/system/poller.hpp"
#include "core/base/system/socket_address.hpp"
#include "core/base/text.hpp"
#include "core/probe/access_faults.hpp"
#include "core/probe/datagram_queue.hpp"
#include "core/probe/verbs/verbs.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t link_buffer_bytes = 4096;
constexpr std::size_t small_datagram_bytes = 256;
// One peer uses up to four links.
constexpr std::size_t max_links = 1024;
constexpr std::size_t link_queue_depth = 2;
constexpr int cm_resolve_ms = 2000;
constexpr std::uint8_t cm_retries = 7;
constexpr std::string_view busy_excuse = "busy";
constexpr std::uint64_t cm_event_tag = 1;
constexpr std::uint64_t cm_completion_tag = 2;

using CmId = Owned<rdma_cm_id, rdma_destroy_id>;

// RoCE v2 has the address in its GID. Otherwise it is that of the port's interface, IPv4 first.
SocketAddress source_address(const Port& port, const PortChoice& choice) {
  const auto slots = find_slots(port, choice);
  if (!slots) throw AccessError{slots.error()};
  for (const Gid& gid : port.gids) {
    if (gid.index != slots->gid || gid.kind < GidKind::roce_v2_ipv6) continue;
    const std::string host = SocketAddress::parse(gid.value, 0).value_or(SocketAddress{}).host();
    const auto ipv4 = gid.kind == GidKind::roce_v2_ipv4 ? after_prefix(host, "::ffff:") : std::nullopt;
    if (const auto address = SocketAddress::parse(std::string{ipv4.value_or(host)}, 0)) return *address;
  }
  ifaddrs* first = nullptr;
  require(getifaddrs(&first) == 0, "getifaddrs");
  const Owned<ifaddrs, freeifaddrs> owner{first};
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
      if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != family || entry->ifa_name != port.netdev)
        continue;
      const SocketAddress address{*entry->ifa_addr};
      if (!address.host().starts_with("fe80:")) return address;
    }
  }
  throw AccessError{AccessFault::no_address, port.label() + " has no IP address, which rdma_cm needs"};
}

class CmPort final : public DatagramPort {
 public:
  CmPort(const Port& port, const PortChoice& choice)
      : source_(source_address(port, choice)),
        traffic_class_(static_cast<std::uint8_t>(choice.path.traffic_class)),
        channel_(created(rdma_create_event_channel(), "rdma_create_event_channel")),
        listener_(bind_listener(port)),
        mtu_(bytes_of(query_port(listener_->verbs, port.number).active_mtu)),
        link_limit_(std::clamp<std::uint64_t>(locked_memory_limit() / link_buffer_bytes, 4, max_links)),
        domain_(created(ibv_alloc_pd(listener_->verbs), "ibv_alloc_pd")),
        completions_(listener_->verbs, link_limit_ * 2 * link_queue_depth, CompletionQueue::Wakes::through_fd) {
    // Access faults must show now, and not at the first connection.
    const RegisteredMemory trial_memory{domain_.get(), link_buffer_bytes};
    auto shape = link_shape();
    const QueuePair trial_queue{created(ibv_create_qp(domain_.get(), &shape), "ibv_create_qp")};

    make_nonblocking(channel_->fd);
    require(rdma_listen(listener_.get(), static_cast<int>(link_limit_)) == 0, "rdma_listen");
    require(poller_.watch(channel_->fd, EPOLLIN, cm_event_tag) &&
                poller_.watch(completions_.fd(), EPOLLIN, cm_completion_tag),
            "epoll_ctl");
  }

  [[nodiscard]] std::string address() const override {
    return to_text(CmAddress{source_.host(), ntohs(rdma_get_src_port(listener_.get())), token_});
  }
  [[nodiscard]] std::size_t mtu() const override { return mtu_; }
  [[nodiscard]] std::string fault() const override { return fault_; }
  [[nodiscard]] int fd() const override { return poller_.fd(); }

  Sent send(const std::string& to, std::string_view datagram) override {
    const auto peer = parse_cm_address(to);
    if (!peer || datagram.size() > mtu_ || lanes_.size() >= max_port_destinations) return Sent::local_fault;
    Lane& lane = lanes_[{to, datagram.size() > small_datagram_bytes}];
    if (lane.failure) return *lane.failure;
    lane.waiting.push(datagram);
    if (lane.link == nullptr) connect(lane, *peer);
    if (lane.link != nullptr) attempt(*lane.link, [&] { send_next(*lane.link); });
    return lane.failure.value_or(lane.link != nullptr && lane.link->established ? Sent::done : Sent::resolving);
  }

  std::optional<std::string> receive() override {
    if (!inbox_.empty()) return inbox_.pop();
    const QuietLibraries quiet;
    for (const epoll_event& event : poller_.ready()) {
      if (event.data.u64 == cm_completion_tag) completions_.rearm();
      if (event.data.u64 == cm_event_tag) take_events();
    }
    while (const auto completion = completions_.next()) {
      const auto link = links_.find(completion->wr_id / 2);
      if (link != links_.end()) attempt(link->second, [&] { complete(link->second, *completion); });
    }
    return inbox_.pop();
  }

 private:
  struct Link;

  struct Lane {
    Link* link = nullptr;
    std::optional<Sent> failure;
    DatagramQueue waiting;
  };

  struct Link {
    std::uint64_t serial = 0;
    Lane* lane = nullptr;  // Null on the side that accepted.
    std::uint64_t peer_token = 0;
    bool established = false;
    int awaited = 0;  // Completions before the next datagram may leave.
    CmId id;
    std::unique_ptr<RegisteredMemory> memory;
    Owned<rdma_cm_id, rdma_destroy_qp> queue;

    [[nodiscard]] std::uint64_t send_id() const { return serial * 2; }
    [[nodiscard]] std::uint64_t receive_id() const { return serial * 2 + 1; }
  };

  CmId new_id() {
    rdma_cm_id* id = nullptr;
    require(rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP) == 0, "rdma_create_id");
    return CmId{id};
  }

  CmId bind_listener(const Port& port) {
    CmId id = new_id();
    require(rdma_bind_addr(id.get(), source_.get()) == 0, "rdma_bind_addr");
    if (id->verbs == nullptr || port.device != ibv_get_device_name(id->verbs->device) || id->port_num != port.number) {
      throw AccessError{AccessFault::other, "rdma_cm does not reach " + port.label() + " through " + source_.host()};
    }
    return id;
  }

  [[nodiscard]] ibv_qp_init_attr link_shape() const {
    return queue_shape(IBV_QPT_RC, completions_, link_queue_depth, link_queue_depth);
  }

  Link& new_link(Lane* lane) {
    ++last_serial_;
    return links_[last_serial_] = {.serial = last_serial_, .lane = lane};
  }

  // A connection that once worked is made again by the next datagram.
  void drop(Link& link, Sent meaning) {
    if (link.lane != nullptr) {
      link.lane->link = nullptr;
      link.lane->waiting.clear();
      if (!link.established) link.lane->failure = meaning;
    }
    links_.erase(std::uint64_t{link.serial});
  }

  template <typename Action>
  void attempt(Link& link, Action action) {
    try {
      action();
    } catch (const std::system_error& error) {
      const int code = error.code().value();
      const bool no_path = code == ENETUNREACH || code == EHOSTUNREACH || code == ETIMEDOUT || code == ECONNREFUSED;
      if (!no_path) fault_ = error.what();
      drop(link, no_path ? Sent::unreachable : Sent::local_fault);
    }
  }

  void connect(Lane& lane, const CmAddress& peer) {
    auto target = SocketAddress::parse(peer.host, peer.port);
    if (!target || target->family() != source_.family()) {
      lane.failure = Sent::unreachable;
      return;
    }
    Link& link = new_link(&lane);
    lane.link = &link;
    link.peer_token = peer.token;
    attempt(link, [&] {
      link.id = new_id();
      link.id->context = &link;
      if (traffic_class_ != 0) {
        require(rdma_set_option(link.id.get(), RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &traffic_class_, 1) == 0,
                "rdma_set_option");
      }
      require(rdma_resolve_addr(link.id.get(), source_.get(), target->get(), cm_resolve_ms) == 0, "rdma_resolve_addr");
    });
  }

  void equip(Link& link) {
    const auto equipped =
        std::count_if(links_.begin(), links_.end(), [](const auto& one) { return !!one.second.queue; });
    require_zero(static_cast<std::size_t>(equipped) < link_limit_ ? 0 : ENOBUFS, "rdma_create_qp");
    link.memory = std::make_unique<RegisteredMemory>(domain_.get(), link_buffer_bytes);
    auto shape = link_shape();
    require(rdma_create_qp(link.id.get(), domain_.get(), &shape) == 0, "rdma_create_qp");
    link.queue.reset(link.id.get());
    await_message(link);
  }

  static void await_message(Link& link) {
    const ibv_sge piece = link.memory->piece(0, link.lane == nullptr ? link_buffer_bytes : 0);
    require_zero(post_receive(link.id->qp, link.receive_id(), piece) ? 0 : EIO, "ibv_post_recv");
  }

  static void send_message(Link& link, std::size_t size) {
    const ibv_send_wr request{.wr_id = link.send_id(), .opcode = IBV_WR_SEND};
    require_zero(post_send(link.id->qp, request, link.memory->piece(0, size)) ? 0 : EIO, "ibv_post_send");
  }

  static void send_next(Link& link) {
    if (link.lane == nullptr || !link.established || link.awaited > 0) return;
    if (const auto datagram = link.lane->waiting.pop()) {
      send_message(link, datagram->copy(link.memory->at(0), link_buffer_bytes));
      link.awaited = 2;
    }
  }

  void complete(Link& link, const ibv_wc& completion) {
    if (completion.status != IBV_WC_SUCCESS) return drop(link, Sent::unreachable);
    const bool received = completion.wr_id == link.receive_id();
    if (received && link.lane == nullptr) inbox_.push({link.memory->at(0), completion.byte_len});
    if (received) await_message(link);
    if (link.lane != nullptr) {
      --link.awaited;
      send_next(link);
    } else if (received) {
      send_message(link, 0);
    }
  }

  void take_events() {
    rdma_cm_event* pending = nullptr;
    for (std::size_t i = 0; i < max_links && rdma_get_cm_event(channel_.get(), &pending) == 0; ++i) {
      // Destroying an id waits for its events, so each is acknowledged before it is acted on.
      const rdma_cm_event event = *pending;
      std::string note;
      if (const auto* data = static_cast<const char*>(event.param.conn.private_data)) {
        note.assign(data, event.param.conn.private_data_len);
      }
      rdma_ack_cm_event(pending);
      if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST) {
        admit(CmId{event.id}, note);
      } else if (auto* link = static_cast<Link*>(event.id->context)) {
        attempt(*link, [&] { advance(*link, event.event, note); });
      }
    }
  }

  static std::string password(std::uint64_t token) { return std::to_string(token) + "."; }

  void admit(CmId id, const std::string& note) {
    if (!note.starts_with(password(token_))) {
      rdma_reject(id.get(), nullptr, 0);
      return;
    }
    Link& link = new_link(nullptr);
    link.id = std::move(id);
    link.id->context = &link;
    try {
      equip(link);
      rdma_conn_param terms{.rnr_retry_count = cm_retries};
      require(rdma_accept(link.id.get(), &terms) == 0, "rdma_accept");
    } catch (const std::system_error&) {
      rdma_reject(link.id.get(), busy_excuse.data(), static_cast<std::uint8_t>(busy_excuse.size()));
      drop(link, Sent::local_fault);
    }
  }

  void advance(Link& link, rdma_cm_event_type event, const std::string& note) {
    if (event == RDMA_CM_EVENT_ADDR_RESOLVED) {
      require(rdma_resolve_route(link.id.get(), cm_resolve_ms) == 0, "rdma_resolve_route");
    } else if (event == RDMA_CM_EVENT_ROUTE_RESOLVED) {
      equip(link);
      const std::string word = password(link.peer_token);
      rdma_conn_param terms{.private_data = word.data(),
                            .private_data_len = static_cast<std::uint8_t>(word.size()),
                            .retry_count = cm_retries,
                            .rnr_retry_count = cm_retries};
      require(rdma_connect(link.id.get(), &terms) == 0, "rdma_connect");
    } else if (event == RDMA_CM_EVENT_ESTABLISHED) {
      link.established = true;
      send_next(link);
    } else {
      drop(link, note.starts_with(busy_excuse) ? Sent::local_fault : Sent::unreachable);
    }
  }

  SocketAddress source_;
  std::uint8_t traffic_class_;
  std::string fault_ = "the other port's address is of another kind, or it has no room for a connection";
  std::uint64_t token_ = random_token();
  Poller poller_;
  Owned<rdma_event_channel, rdma_destroy_event_channel> channel_;
  CmId listener_;
  std::size_t mtu_;
  std::size_t link_limit_;
  ProtectionDomain domain_;
  CompletionQueue completions_;
  std::map<std::pair<std::string, bool>, Lane> lanes_;  // By address, and whether it is for large datagrams.
  std::map<std::uint64_t, Link> links_;
  std::uint64_t last_serial_ = 0;
  DatagramQueue inbox_{DatagramQueue::for_all_peers};
};

}  // namespace

std::unique_ptr<DatagramPort> make_cm_port(const Port& port, const PortChoice& choice) {
  // librdmacm would report a missing provider as a missing device.
  const auto device = open_verbs_device(port);
  return std::make_unique<CmPort>(port, choice);
}

}  // namespace fabric_check
