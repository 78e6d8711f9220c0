#include "tests/twin/verbs/wire.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <random>
#include <thread>
#include <utility>

namespace twin {
namespace {

constexpr std::uint16_t full_member = 0x8000;
constexpr std::uint32_t timer_tag = 0;

int datagram_socket() { return socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }

sockaddr_un socket_address(const Cable& cable, int station, std::uint32_t queue) {
  sockaddr_un address{.sun_family = AF_UNIX};
  (std::string{wire_root} + "/" + cable.network + "/" + std::to_string(station) + "." + std::to_string(queue))
      .copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

bool passes(const Port& port, const Packet& packet) {
  const Cable& cable = port.cable;
  if ((cable.dropped_class != 0 && packet.traffic_class == cable.dropped_class) ||
      (cable.dropped_level != 0 && packet.service_level == cable.dropped_level) ||
      (cable.drops_datagrams && packet.kind == Packet::Kind::datagram))
    return false;
  return port.state == IBV_PORT_ACTIVE && packet.largest_bytes <= std::min(port.cable.mtu, port.cable.largest_packet);
}

// The cable and the switch lose these, so a card's packets to itself are safe.
bool is_lost_on_the_way(const Cable& cable, int other_station, std::uint32_t from_queue, Packet::Kind kind) {
  static std::minstd_rand random{std::random_device{}()};
  if (other_station == cable.station) return false;
  if (cable.has_bad_way && kind == Packet::Kind::request && from_queue % 8 == 0) return true;
  return cable.lost_per_mille > 0 && std::cmp_less(random() % 1000, cable.lost_per_mille);
}

bool admits(const QueuePair& queue, const Packet& packet) {
  const Port* port = port_of(queue);
  if (port == nullptr || !passes(*port, packet)) return false;
  if (is_lost_on_the_way(port->cable, packet.from_station, packet.from_queue, packet.kind)) return false;
  if (packet.leaf != port->cable.leaf && (packet.uplink_cut || port->cable.uplink_cut)) return false;
  if (packet.subnet != port->cable.subnet && !packet.is_forwarded) return false;
  if (packet.has_header ? !port->has_gid(packet.destination, packet.gid_type) : port->cable.needs_header) return false;
  const std::uint16_t own = port->pkey(queue.settings.pkey_index).value_or(0);
  const bool one_partition = (own & ~full_member) != 0 && ((own ^ packet.pkey) & ~full_member) == 0;
  return one_partition && ((own | packet.pkey) & full_member) != 0 && queue.state >= IBV_QPS_RTR &&
         queue.state != IBV_QPS_ERR;
}

class Wire {
 public:
  Wire() {
    watch(timer_, timer_tag);
    // A card takes none of the program's signals.
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    std::thread{[this] { run(); }}.detach();
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  }

  void watch(int fd, std::uint32_t tag) const {
    epoll_event event{.events = EPOLLIN, .data = {.u32 = tag}};
    epoll_ctl(epoll_, EPOLL_CTL_ADD, fd, &event);
  }

  void forget(int fd) const { epoll_ctl(epoll_, EPOLL_CTL_DEL, fd, nullptr); }

  void send(sockaddr_un to, Packet& packet, std::string_view payload) {
    std::array<iovec, 2> parts{{{&packet, sizeof packet}, {const_cast<char*>(payload.data()), payload.size()}}};
    const msghdr message{
        .msg_name = &to, .msg_namelen = sizeof to, .msg_iov = parts.data(), .msg_iovlen = parts.size()};
    if (sendmsg(sender_, &message, 0) >= 0 || errno != EAGAIN) return;
    // What a stopped peer has not read counts against the socket that sent it, and must not stop our sends to others.
    close(sender_);
    sender_ = datagram_socket();
    sendmsg(sender_, &message, 0);
  }

  void schedule(Clock::time_point time, std::function<void()> work) {
    const auto added = timers_.emplace(time, std::move(work));
    if (added == timers_.begin()) set_timer();
  }

 private:
  [[noreturn]] void run() {
    MeteredLock::count_whole_thread();
    std::array<epoll_event, 64> events{};
    while (true) {
      const int count = epoll_wait(epoll_, events.data(), events.size(), -1);
      const std::lock_guard guard{card().lock};
      for (int i = 0; i < count; ++i) {
        const std::uint32_t tag = events.at(i).data.u32;
        if (const auto queue = card().queues.find(tag); queue != card().queues.end()) take_packets(*queue->second);
        if (tag == timer_tag) run_timers();
      }
    }
  }

  void take_packets(QueuePair& queue) {
    Packet packet;
    for (ssize_t size = 0; (size = recv(queue.socket, buffer_.data(), buffer_.size(), 0)) >= ssize_t{sizeof packet};) {
      std::memcpy(&packet, buffer_.data(), sizeof packet);
      const bool is_datagram = packet.kind == Packet::Kind::datagram;
      if (is_datagram != (queue.qp_type == IBV_QPT_UD) || !admits(queue, packet)) continue;
      const std::string_view payload{buffer_.data() + sizeof packet, size - sizeof packet};
      (is_datagram ? take_datagram : take_connected)(queue, packet, payload);
    }
  }

  void run_timers() {
    while (!timers_.empty() && timers_.begin()->first <= Clock::now()) timers_.extract(timers_.begin()).mapped()();
    set_timer();
  }

  void set_timer() const {
    constexpr long second = 1'000'000'000;
    const long due = timers_.empty() ? 0 : std::chrono::nanoseconds{timers_.begin()->first.time_since_epoch()}.count();
    const itimerspec setting{.it_value = {due / second, due % second}};
    timerfd_settime(timer_, TFD_TIMER_ABSTIME, &setting, nullptr);
  }

  int epoll_ = epoll_create1(EPOLL_CLOEXEC);
  int timer_ = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
  int sender_ = datagram_socket();
  std::multimap<Clock::time_point, std::function<void()>> timers_;
  std::array<char, sizeof(Packet) + max_chunk_bytes> buffer_;
};

Wire& wire() {
  static Wire& only = *new Wire;
  return only;
}

}  // namespace

const Port* port_of(const QueuePair& queue) { return find_port(*queue.context->device, queue.settings.port_num); }

int plug_in(QueuePair& queue) {
  unplug(queue);
  const Cable& cable = port_of(queue)->cable;
  const sockaddr_un address = socket_address(cable, cable.station, queue.qp_num);
  queue.socket = datagram_socket();
  queue.socket_path = address.sun_path;
  // A killed process leaves its sockets behind.
  unlink(address.sun_path);
  if (bind(queue.socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return errno;
  chmod(address.sun_path, 0666);
  wire().watch(queue.socket, queue.qp_num);
  return 0;
}

void unplug(QueuePair& queue) {
  if (queue.socket < 0) return;
  wire().forget(queue.socket);
  close(queue.socket);
  unlink(queue.socket_path.c_str());
  queue.socket = -1;
}

void transmit(const QueuePair& queue, const Path& path, Packet packet, std::string_view payload) {
  const Port* port = port_of(queue);
  packet.traffic_class = path.traffic_class;
  packet.service_level = path.service_level;
  if (port == nullptr || !passes(*port, packet) || path.source_index < port->cable.first_gid) return;
  if (is_lost_on_the_way(port->cable, path.station, queue.qp_num, packet.kind)) return;
  packet.subnet = port->cable.subnet;
  packet.is_forwarded = path.is_forwarded;
  packet.from_queue = queue.qp_num;
  packet.from_station = port->cable.station;
  packet.leaf = port->cable.leaf;
  packet.uplink_cut = port->cable.uplink_cut;
  packet.mbit = std::min(port->cable.mbit, port->cable.card_mbit);
  packet.pkey = port->pkey(queue.settings.pkey_index).value_or(0);
  packet.has_header = path.has_header;
  packet.gid_type = path.source.type;
  packet.source = path.source.value;
  packet.destination = path.destination;
  wire().send(socket_address(port->cable, path.station, packet.to_queue), packet, payload);
}

void at_time(Clock::time_point time, const QueuePair& queue, std::function<void(QueuePair&)> work) {
  wire().schedule(time, [number = queue.qp_num, work = std::move(work)] {
    if (const auto found = card().queues.find(number); found != card().queues.end()) work(*found->second);
  });
}

}  // namespace twin
