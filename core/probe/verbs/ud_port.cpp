#include "core/probe/verbs/ud_port.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/system/calls.hpp"
#include "core/base/system/poller.hpp"
#include "core/probe/datagram_queue.hpp"
#include "core/probe/quiet_libraries.hpp"
#include "core/probe/verbs/verbs.hpp"

namespace fabric_check {
namespace {

// A received datagram follows the space for a routing header, whether or not it had one.
constexpr std::size_t routing_header_bytes = 40;
// A quarter of the slots send. The rest hold a small ping, a large one and an echo from each of 16 peers.
constexpr std::size_t most_ud_slots = 64;
constexpr std::size_t fewest_ud_slots = 4;
constexpr std::size_t max_resolver_threads = 64;
constexpr std::size_t surely_granted_handles = 8;
constexpr std::uint64_t ud_completion_tag = 1;

struct AddressHandle {
  std::shared_ptr<const VerbsPort> port;  // An abandoned thread may be the port's last user.
  Owned<ibv_ah, ibv_destroy_ah> handle;
  int error = 0;
};

// On RoCE this waits for the neighbour's answer: seconds, if there is none.
AddressHandle create_address_handle(const std::shared_ptr<const VerbsPort>& port, ibv_ah_attr path) {
  AddressHandle made{.port = port};
  errno = 0;
  made.handle.reset(ibv_create_ah(port->domain(), &path));
  made.error = errno;
  return made;
}

// `held` is the number of address handles that the port already has.
Sent meaning_of_handle_error(int error, Fabric fabric, std::size_t held) {
  // EFA gives EINVAL for a peer in another zone, and may give it for one handle too many.
  if (traits_of(fabric).finds_peers == FindsPeers::by_device) {
    return error == EINVAL && held < surely_granted_handles ? Sent::unreachable : Sent::local_fault;
  }
  // InfiniBand resolves no address, so an error there says nothing about the peer.
  const bool ours = is_shortage(error) || error == EINVAL || error == EPERM || error == EACCES;
  return traits_of(fabric).is_on_ip() && !ours ? Sent::unreachable : Sent::local_fault;
}

class UdPort final : public DatagramPort {
 public:
  UdPort(const Port& port, const PortChoice& choice)
      : port_(std::make_shared<VerbsPort>(port, choice)),
        mtu_(std::min<std::size_t>(bytes_of(port_->attributes().active_mtu), port_->attributes().max_msg_sz)),
        slot_count_(affordable_pieces(slot_bytes(), fewest_ud_slots, most_ud_slots)),
        senders_(slot_count_ / 4),
        memory_(port_->domain(), slot_count_ * slot_bytes()),
        completions_(port_->context(), slot_count_,
                     traits_of(port.fabric).signals_completions ? CompletionQueue::Wakes::through_fd
                                                                : CompletionQueue::Wakes::never) {
    auto shape = queue_shape(IBV_QPT_UD, completions_, senders_.size(), slot_count_ - senders_.size());
    queue_.reset(created(ibv_create_qp(port_->domain(), &shape), "ibv_create_qp"));
    start_queue();
    require(completions_.fd() < 0 || poller_.watch(completions_.fd(), EPOLLIN, ud_completion_tag), "epoll_ctl");
  }

  [[nodiscard]] std::string address() const override {
    return to_text(UdAddress{port_->address_of(queue_->qp_num), qkey_});
  }
  [[nodiscard]] std::size_t mtu() const override { return mtu_; }
  [[nodiscard]] std::string fault() const override { return fault_; }
  [[nodiscard]] int fd() const override { return completions_.fd() < 0 ? -1 : poller_.fd(); }

  Sent send(const std::string& to, std::string_view datagram) override {
    Destination* destination = datagram.size() <= mtu_ && !broken_ ? destination_for(to) : nullptr;
    if (destination == nullptr) return Sent::local_fault;
    if (destination->state == Sent::done || destination->state == Sent::resolving) destination->waiting.push(datagram);
    if (destination->state == Sent::done) {
      backlog_.insert(destination);
      take_completions();
      send_backlog();
    }
    return destination->state;
  }

  void note_as_guess(const std::string& to) override {
    if (const auto known = destinations_.find(to); known != destinations_.end())
      known->second.attempts = resolve_attempts;
  }

  std::optional<std::string> receive() override {
    if (!inbox_.empty()) return inbox_.pop();
    for (const epoll_event& event : poller_.ready()) {
      if (event.data.u64 == ud_completion_tag) completions_.rearm();
      if (event.data.u64 == Poller::woken) advance_resolvers();
    }
    take_completions();
    send_backlog();
    return inbox_.pop();
  }

 private:
  struct Destination {
    UdAddress address;
    ibv_ah_attr path{};
    Sent state = Sent::resolving;
    std::future<AddressHandle> resolver;
    int attempts = 0;
    AddressHandle resolved;
    DatagramQueue waiting;
  };

  [[nodiscard]] std::size_t slot_bytes() const { return routing_header_bytes + mtu_; }
  void note_fault(const std::string& call, int error) { fault_ = call + ": " + std::generic_category().message(error); }

  bool offer_slot(std::size_t slot) {
    return post_receive(queue_.get(), slot, memory_.piece(slot * slot_bytes(), slot_bytes()));
  }

  void start_queue() {
    port_->initialize(queue_.get(), {.qkey = qkey_}, IBV_QP_QKEY);
    move_to_state(queue_.get(), IBV_QPS_RTR);
    move_to_state(queue_.get(), IBV_QPS_RTS, {}, IBV_QP_SQ_PSN);
    for (std::size_t slot = senders_.size(); slot < slot_count_; ++slot) require(offer_slot(slot), "ibv_post_recv");
  }

  // One bad send or oversized datagram stops a queue pair, but must not stop it for the other peers.
  void restart_queue_if_stopped() {
    ibv_qp_attr now{};
    ibv_qp_init_attr shape{};
    if (ibv_query_qp(queue_.get(), &now, IBV_QP_STATE, &shape) == 0 && now.qp_state == IBV_QPS_RTS) return;
    try {
      move_to_state(queue_.get(), IBV_QPS_RESET);
      while (completions_.next()) continue;
      std::fill(senders_.begin(), senders_.end(), nullptr);
      start_queue();
    } catch (const std::system_error& error) {
      fault_ = error.what();
      broken_ = true;
    }
  }

  Destination* destination_for(const std::string& to) {
    if (const auto known = destinations_.find(to); known != destinations_.end()) return &known->second;
    const auto address = parse_ud_address(to);
    const auto path = address ? port_->path_to(address->at) : std::nullopt;
    if (!address || !path || destinations_.size() >= max_port_destinations) return nullptr;
    Destination& destination = destinations_[to] = {.address = *address, .path = *path};
    const in6_addr own = port_->address_of(queue_->qp_num).gid;
    if (IN6_IS_ADDR_V4MAPPED(&own) != IN6_IS_ADDR_V4MAPPED(&address->at.gid)) {
      destination.state = Sent::unreachable;
    } else if (traits_of(port_->fabric()).finds_peers == FindsPeers::by_lid) {
      // Nothing is resolved, so a thread would cost more than the call.
      take_handle(destination, create_address_handle(port_, destination.path));
    } else {
      unresolved_.push_back(&destination);
      advance_resolvers();
    }
    return &destination;
  }

  void take_handle(Destination& destination, AddressHandle made) {
    destination.state = made.handle ? Sent::done : meaning_of_handle_error(made.error, port_->fabric(), handles_held_);
    if (made.handle) ++handles_held_;
    if (destination.state == Sent::local_fault) note_fault("ibv_create_ah", made.error);
    // EFA also gives EINVAL for a temporary error of the device.
    const bool may_pass = destination.state == Sent::unreachable && (made.error == ETIMEDOUT || made.error == EINVAL);
    if (may_pass && ++destination.attempts < resolve_attempts) destination.state = Sent::resolving;
    destination.resolved = std::move(made);
  }

  void advance_resolvers() {
    std::size_t running = 0;
    for (Destination* destination : unresolved_) {
      if (is_ready(destination->resolver)) {
        take_handle(*destination, destination->resolver.get());
        if (destination->state != Sent::resolving) backlog_.insert(destination);
      }
      if (destination->state == Sent::resolving && !destination->resolver.valid()) {
        if (running == max_resolver_threads) break;
        destination->resolver = poller_.in_background(
            [port = port_, path = destination->path] { return create_address_handle(port, path); });
        if (!destination->resolver.valid() && running == 0) destination->state = Sent::local_fault;
      }
      if (destination->resolver.valid()) ++running;
    }
    std::erase_if(unresolved_, [](const Destination* one) { return one->state != Sent::resolving; });
  }

  void send_backlog() {
    while (!backlog_.empty()) {
      Destination& destination = **backlog_.begin();
      if (destination.state != Sent::done) destination.waiting.clear();
      if (destination.waiting.empty()) {
        backlog_.erase(backlog_.begin());
        continue;
      }
      const auto idle = std::find(senders_.begin(), senders_.end(), nullptr);
      if (idle == senders_.end()) return;
      send_from_slot(static_cast<std::size_t>(idle - senders_.begin()), destination);
    }
  }

  void send_from_slot(std::size_t slot, Destination& destination) {
    const std::size_t size = destination.waiting.front().copy(memory_.at(slot * slot_bytes()), mtu_);
    destination.waiting.pop();
    ibv_send_wr request{.wr_id = slot, .opcode = IBV_WR_SEND};
    request.wr.ud = {destination.resolved.handle.get(), destination.address.at.queue, destination.address.qkey};
    if (post_send(queue_.get(), request, memory_.piece(slot * slot_bytes(), size))) {
      senders_[slot] = &destination;
    } else {
      note_fault("ibv_post_send", errno);
      destination.state = Sent::local_fault;
    }
  }

  void take_completions() {
    const QuietLibraries quiet;
    bool troubled = false;
    std::size_t taken = 0;
    while (const auto completion = completions_.next()) {
      troubled |= !complete(*completion);
      // A flood must not keep the caller here.
      if (++taken > slot_count_) {
        poller_.wake();
        break;
      }
    }
    if (troubled) restart_queue_if_stopped();
  }

  // Gives whether all went well.
  bool complete(const ibv_wc& completion) {
    const std::size_t slot = completion.wr_id;
    const bool good = completion.status == IBV_WC_SUCCESS;
    if (slot < senders_.size()) {
      Destination* destination = std::exchange(senders_[slot], nullptr);
      if (destination != nullptr && is_own_fault(completion.status)) {
        fault_ = ibv_wc_status_str(completion.status);
        destination->state = Sent::local_fault;
      }
      return good;
    }
    if (good) take_datagram(slot, completion.byte_len);
    return completion.status != IBV_WC_WR_FLUSH_ERR && offer_slot(slot) && good;
  }

  // A driver may leave the routing header out of its byte count. Receive slots are zeroed, so non-zero bytes after the
  // expected end show that the driver did so.
  void take_datagram(std::size_t slot, std::size_t counted) {
    char* const start = memory_.at(slot * slot_bytes() + routing_header_bytes);
    const std::size_t most = std::min(counted, mtu_);
    const std::size_t least = std::min(counted - std::min(counted, routing_header_bytes), most);
    const bool goes_on = std::any_of(start + least, start + most, [](char byte) { return byte != 0; });
    inbox_.push({start, goes_on ? most : least});
    std::fill_n(start, most, 0);
  }

  static bool is_own_fault(ibv_wc_status status) {
    return status == IBV_WC_LOC_LEN_ERR || status == IBV_WC_LOC_PROT_ERR || status == IBV_WC_LOC_QP_OP_ERR;
  }

  std::shared_ptr<const VerbsPort> port_;
  std::size_t mtu_;
  std::size_t slot_count_;
  // A key of its own keeps out datagrams meant for an earlier queue pair with the same number.
  std::uint32_t qkey_ = static_cast<std::uint32_t>(random_token()) & max_qkey;
  std::vector<Destination*> senders_;  // By slot; null if idle. The slots after these receive.
  std::map<std::string, Destination> destinations_;
  std::vector<Destination*> unresolved_;
  std::set<Destination*> backlog_;
  DatagramQueue inbox_{DatagramQueue::for_all_peers};
  std::size_t handles_held_ = 0;
  bool broken_ = false;
  std::string fault_ = "the other port's address is of another kind";
  Poller poller_;
  RegisteredMemory memory_;
  CompletionQueue completions_;
  QueuePair queue_;
};

}  // namespace

std::unique_ptr<DatagramPort> make_ud_port(const Port& port, const PortChoice& choice) {
  return std::make_unique<UdPort>(port, choice);
}

}  // namespace fabric_check
