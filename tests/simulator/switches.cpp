#include "tests/simulator/switches.hpp"

#include <deque>

#include "core/base/text.hpp"
#include "core/exchange/probing/ping.hpp"

namespace fabric_check::simulator {
namespace {

constexpr std::size_t largest_small_packet = 400;
constexpr std::size_t receive_queue_length = 512;
constexpr std::uint16_t membership_bit = 0x8000;

}  // namespace

class Switches::QueuePair : public DatagramPort {
 public:
  QueuePair(Switches& switches, int rank, int index, const Choice& choice, Path path)
      : switches_(switches),
        world_(switches.world_),
        rank_(rank),
        index_(index),
        facts_(world_.cluster.nodes[rank].profile.ports[index]),
        cable_(world_.cluster.nodes[rank].cables[index]),
        socket_(switches.rails_[cable_.rail].at(cable_.lid)),
        gid_kind_(facts_.gid_kinds.empty() ? GidKind::infiniband : facts_.gid_kinds.back()),
        pkey_(facts_.pkeys.empty() ? membership_bit : facts_.own_pkey()),
        path_(std::move(path)),
        address_(choice.address.value_or(facts_.address)),
        connects_(choice.connects || facts_.connects) {
    if (choice.gid_kind && contains(facts_.gid_kinds, *choice.gid_kind)) gid_kind_ = *choice.gid_kind;
    for (const std::uint16_t key : facts_.pkeys) {
      if (choice.pkey && partition_of(key) == partition_of(*choice.pkey)) pkey_ = key;
    }
    if (socket_.cable == &cable_) socket_.open = this;
  }
  QueuePair(const QueuePair&) = delete;
  QueuePair& operator=(const QueuePair&) = delete;
  ~QueuePair() override {
    if (socket_.open == this) socket_.open = nullptr;
  }

  [[nodiscard]] std::string address() const override { return std::to_string(cable_.lid); }
  [[nodiscard]] std::size_t mtu() const override { return facts_.mtu; }
  [[nodiscard]] int fd() const override { return 0; }
  [[nodiscard]] std::string fault() const override { return "ibv_post_send: Invalid argument"; }

  Sent send(const std::string& to, std::string_view datagram) override {
    const std::optional<Ping> ping = decode_ping(datagram);
    if (ping && !ping->echo && std::exchange(switches_.tokens_[rank_], ping->prober_token) != ping->prober_token)
      switches_.first_pings_[rank_].push_back(world_.now(rank_).time_since_epoch());
    const int lid = parse_integer<int>(to).value_or(-1);
    const Socket* target = switches_.route(cable_, lid);
    if (cable_.refuses_sends) return Sent::local_fault;
    const Resolution resolution = resolve(lid, target);
    if (world_.now() < resolution.ends) {
      if (resolution.fails || target == nullptr) return Sent::resolving;
      world_.at(resolution.ends, [this, alive = std::weak_ptr{alive_}, target, held = std::string{datagram}] {
        if (!alive.expired()) transmit(*target, held);
      });
      return Sent::resolving;
    }
    if (resolution.fails) return Sent::unreachable;
    if (target != nullptr) transmit(*target, datagram);
    return Sent::done;
  }

  std::optional<std::string> receive() override {
    if (arrived_.empty()) return std::nullopt;
    std::string datagram = std::move(arrived_.front());
    arrived_.pop_front();
    const std::optional<Ping> ping = decode_ping(datagram);
    if (ping && ping->echo) switches_.echoes_[rank_].push_back(world_.now(rank_).time_since_epoch());
    return datagram;
  }

 private:
  struct Resolution {
    Time ends;
    bool fails = false;
  };

  // As the port does it, with each attempt that fails taking the kernel's second.
  Resolution resolve(int lid, const Socket* target) {
    const Cluster& cluster = world_.cluster;
    if (const auto known = resolutions_.find(lid); known != resolutions_.end()) return known->second;
    Duration takes = target == nullptr ? cluster.dead_address_blocks : target->cable->resolves_in;
    int failures = 0;
    while (cluster.failing_resolutions > 0 && failures < resolve_attempts &&
           world_.random.chance(cluster.failing_resolutions))
      ++failures;
    takes += failures * 1s;
    if (takes == 0s) return cluster.failing_resolutions > 0 ? resolutions_[lid] : Resolution{};
    return resolutions_[lid] = {world_.now() + takes, target == nullptr || failures == resolve_attempts};
  }

  [[nodiscard]] bool is_filtered() const {
    const int address = address_ < facts_.addresses ? address_ : 0;
    return (cable_.drops_datagrams && !connects_) || cable_.only_address.value_or(address) != address ||
           cable_.dropped_class == path_.traffic_class;
  }

  [[nodiscard]] bool suffers(Ailment ailment) const {
    return world_.cluster.nodes[rank_].suffers(index_, ailment, world_.now());
  }
  [[nodiscard]] bool is_cut_off() const {
    const std::vector<Span>& outages = world_.cluster.outages;
    if (std::any_of(outages.begin(), outages.end(), [&](const Span& span) { return span.has(world_.now()); }))
      return true;
    return suffers(Ailment::dead) || suffers(Ailment::down) || suffers(Ailment::vanished);
  }
  [[nodiscard]] bool drops_large() const { return cable_.drops_large || suffers(Ailment::drops_large); }

  void transmit(const Socket& target, std::string_view datagram) const {
    QueuePair* peer = target.open;
    if (peer == nullptr || peer->gid_kind_ != gid_kind_ || peer->arrived_.size() == receive_queue_length) return;
    if (((pkey_ ^ peer->pkey_) & ~membership_bit) != 0 || ((pkey_ | peer->pkey_) & membership_bit) == 0) return;
    if (is_cut_off() || peer->is_cut_off() || is_filtered() || peer->is_filtered()) return;
    const bool only_small = drops_large() || peer->drops_large();
    if (datagram.size() > (only_small ? largest_small_packet : std::min(mtu(), peer->mtu()))) return;
    peer->arrived_.emplace_back(datagram);
    world_.wake(target.rank);
  }

  Switches& switches_;
  World& world_;
  int rank_;
  int index_;
  const PortFacts& facts_;
  const Cable& cable_;
  Socket& socket_;
  GidKind gid_kind_;
  std::uint16_t pkey_;
  Path path_;
  int address_;
  bool connects_;
  std::map<int, Resolution> resolutions_;  // By LID.
  std::deque<std::string> arrived_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

Switches::Switches(World& world) : world_(world), rails_(max_ports) {
  for (int rank = 0; rank < world.cluster.job.size(); ++rank) {
    for (const Cable& cable : world.cluster.nodes[rank].cables) {
      rails_[cable.rail].try_emplace(cable.lid, Socket{rank, &cable});
    }
  }
}

std::unique_ptr<DatagramPort> Switches::open(int rank, int index, const Plan& plan) {
  return std::make_unique<QueuePair>(*this, rank, index, plan.choice.value_or(Choice{}), plan.path);
}

Switches::Socket* Switches::route(const Cable& from, int lid) {
  const auto found = rails_[from.rail].find(lid);
  if (from.dead || found == rails_[from.rail].end()) return nullptr;
  const Cable& to = *found->second.cable;
  return to.dead || to.island != from.island ? nullptr : &found->second;
}

}  // namespace fabric_check::simulator
