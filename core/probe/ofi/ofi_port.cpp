#include "core/probe/ofi/ofi_port.hpp"

#include <fmt/core.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <map>
#include <set>

#include "core/base/system/background.hpp"
#include "core/base/text.hpp"
#include "core/probe/access_faults.hpp"
#include "core/probe/datagram_queue.hpp"
#include "core/probe/ofi/libfabric.hpp"

namespace fabric_check {
namespace {

// The payload of a full Slingshot packet.
constexpr std::size_t ofi_datagram_bytes = 2048;
constexpr std::size_t ofi_receives = 48;
// Sends to a dead peer may never complete.
constexpr int ofi_sends_per_peer = 4;
constexpr std::string_view ofi_address_prefix = "ofi/";
constexpr std::uint32_t ofi_port_api = FI_VERSION(1, 9);

struct OfiCloser {
  void operator()(auto* object) const noexcept { fi_close(&object->fid); }
};
template <typename Object>
using OfiObject = std::unique_ptr<Object, OfiCloser>;
using OfiOffers = std::unique_ptr<fi_info, decltype(&fi_freeinfo)>;

bool has_ofi_provider(const Libfabric& api, const std::string& provider) {
  fi_info* first = nullptr;
  api.getinfo(ofi_port_api, nullptr, nullptr, FI_PROV_ATTR_ONLY, nullptr, &first);
  const OfiOffers owner{first, api.freeinfo};
  for (const fi_info* offer = first; offer != nullptr; offer = offer->next) {
    if (provider == offer->fabric_attr->prov_name) return true;
  }
  return false;
}

OfiOffers find_ofi_offer(const Libfabric& api, const std::string& provider, const std::string& domain) {
  const OfiOffers hints{api.dupinfo(nullptr), api.freeinfo};
  if (!hints) throw AccessError{AccessFault::other, "fi_allocinfo failed"};
  hints->caps = FI_MSG;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->mr_mode = FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR;
  hints->domain_attr->name = strdup(domain.c_str());
  hints->fabric_attr->prov_name = strdup(provider.c_str());
  fi_info* first = nullptr;
  const int code = api.getinfo(ofi_port_api, nullptr, nullptr, 0, hints.get(), &first);
  OfiOffers offers{first, api.freeinfo};
  for (const fi_info* offer = first; offer != nullptr; offer = offer->next) {
    if (domain == offer->domain_attr->name) return {api.dupinfo(offer), api.freeinfo};
  }
  // FI_PROVIDER hides providers that are installed.
  if (std::getenv("FI_PROVIDER") == nullptr && !has_ofi_provider(api, provider)) {
    throw AccessError{AccessFault::library_missing, fmt::format("{} has no {} provider", system_libfabric, provider)};
  }
  throw AccessError{AccessFault::other, fmt::format("libfabric's {} provider does not offer {}: {}", provider, domain,
                                                    api.strerror(code == 0 ? FI_ENODATA : -code))};
}

// "@VNI" on Slingshot, where each node picks a service by itself unless Slurm has given the step one. Else empty.
std::string virtual_network_of(const fi_info& offer) {
  struct CxiAuthKey {
    std::uint32_t service = 0;
    std::uint16_t vni = 0;
  } key;
  const fi_domain_attr& domain = *offer.domain_attr;
  if (domain.auth_key == nullptr || domain.auth_key_size != sizeof key) return "";
  std::memcpy(&key, domain.auth_key, sizeof key);
  return fmt::format("@{:x}", key.vni);
}

class OfiPort final : public DatagramPort {
 public:
  OfiPort(const Libfabric& api, OfiOffers offer) : api_(api), offer_(std::move(offer)) {
    if (!offer_) throw AccessError{AccessFault::other, "fi_dupinfo failed"};
    network_suffix_ = virtual_network_of(*offer_);
    fi_av_attr table{.type = FI_AV_TABLE};
    fi_cq_attr queue{.format = FI_CQ_FORMAT_MSG};
    open(fabric_, "fi_fabric", [&](auto** made) { return api_.fabric(offer_->fabric_attr, made, nullptr); });
    open(domain_, "fi_domain", [&](auto** made) { return fi_domain(fabric_.get(), offer_.get(), made, nullptr); });
    open(table_, "fi_av_open", [&](auto** made) { return fi_av_open(domain_.get(), &table, made, nullptr); });
    open(completions_, "fi_cq_open", [&](auto** made) { return fi_cq_open(domain_.get(), &queue, made, nullptr); });
    open(endpoint_, "fi_endpoint",
         [&](auto** made) { return fi_endpoint(domain_.get(), offer_.get(), made, nullptr); });
    check(fi_ep_bind(endpoint_.get(), &table_->fid, 0), "fi_ep_bind");
    check(fi_ep_bind(endpoint_.get(), &completions_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    check(fi_enable(endpoint_.get()), "fi_enable");
    std::size_t size = name_.size();
    check(fi_getname(&endpoint_->fid, name_.data(), &size), "fi_getname");
    name_.resize(size);
    for (Buffer& buffer : receives_) check(offer_buffer(buffer), "fi_recv");
  }

  [[nodiscard]] std::string address() const override {
    std::string text{ofi_address_prefix};
    for (const std::uint8_t byte : name_) text += fmt::format("{:02x}", byte);
    return text + network_suffix_;
  }
  [[nodiscard]] std::size_t mtu() const override { return std::min(ofi_datagram_bytes, offer_->ep_attr->max_msg_size); }
  [[nodiscard]] std::string fault() const override { return fault_; }
  [[nodiscard]] int fd() const override { return -1; }

  [[nodiscard]] bool has_open_sends() const { return !flights_.empty(); }

  Sent send(const std::string& to, std::string_view datagram) override {
    Peer* peer = datagram.size() <= mtu() ? peer_for(to) : nullptr;
    if (peer == nullptr) return Sent::local_fault;
    if (peer->failure) return *peer->failure;
    peer->waiting.push(datagram);
    if (send_waiting(*peer)) return peer->failure.value_or(Sent::done);
    backlog_.insert(peer);
    return Sent::resolving;
  }

  std::optional<std::string> receive() override {
    if (!inbox_.empty()) return inbox_.pop();
    for (std::size_t i = 0; i < ofi_receives && take_completion();) ++i;
    std::erase_if(spent_, [&](Buffer* buffer) { return offer_buffer(*buffer) == 0; });
    std::erase_if(backlog_, [&](Peer* peer) { return send_waiting(*peer); });
    return inbox_.pop();
  }

 private:
  using Buffer = std::array<char, ofi_datagram_bytes>;

  struct Peer {
    fi_addr_t index = FI_ADDR_NOTAVAIL;
    std::optional<Sent> failure;
    int in_flight = 0;
    DatagramQueue waiting;
  };

  struct Flight {
    Peer* peer = nullptr;
    std::unique_ptr<std::string> datagram;
  };

  void check(ssize_t code, const char* call) const {
    if (code == 0) return;
    const int error = static_cast<int>(-code);
    throw explain_failed_call(fmt::format("{}: {}: {}", offer_->domain_attr->name, call, api_.strerror(error)), error,
                              locked_memory_limit());
  }

  template <typename Object, typename Make>
  void open(OfiObject<Object>& owner, const char* call, Make make) {
    Object* made = nullptr;
    check(make(&made), call);
    owner.reset(made);
  }

  ssize_t offer_buffer(Buffer& buffer) {
    return fi_recv(endpoint_.get(), buffer.data(), buffer.size(), nullptr, FI_ADDR_UNSPEC, &buffer);
  }

  // libfabric takes the length of a name on trust, and that of a socket address from its family.
  [[nodiscard]] std::optional<std::vector<std::uint8_t>> parse_name(const std::string& text) const {
    const auto digits = after_prefix(std::string_view{text}.substr(0, text.find('@')), ofi_address_prefix);
    if (!digits || digits->size() != name_.size() * 2) return std::nullopt;
    std::vector<std::uint8_t> name;
    for (std::size_t i = 0; i < digits->size(); i += 2) {
      const auto byte = parse_integer<std::uint8_t>(digits->substr(i, 2), 16);
      if (!byte) return std::nullopt;
      name.push_back(*byte);
    }
    const std::uint32_t format = offer_->addr_format;
    const bool is_socket = format == FI_SOCKADDR || format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6;
    if (is_socket && std::memcmp(name.data(), name_.data(), sizeof(sa_family_t)) != 0) return std::nullopt;
    return name;
  }

  Peer* peer_for(const std::string& to) {
    if (const auto known = peers_.find(to); known != peers_.end()) return &known->second;
    // Ports on different virtual networks never reach each other, although both are healthy.
    if (to.substr(std::min(to.find('@'), to.size())) != network_suffix_) {
      fault_ = "the other node has taken another Slingshot VNI";
      return nullptr;
    }
    const auto name = parse_name(to);
    if (!name || peers_.size() >= max_port_destinations) return nullptr;
    Peer& peer = peers_[to];
    if (fi_av_insert(table_.get(), name->data(), 1, &peer.index, 0, nullptr) != 1) peer.failure = Sent::local_fault;
    return &peer;
  }

  // Gives whether nothing is left to send.
  bool send_waiting(Peer& peer) {
    while (!peer.waiting.empty() && !peer.failure) {
      if (peer.in_flight == ofi_sends_per_peer) return false;
      auto datagram = std::make_unique<std::string>(peer.waiting.front());
      void* context = datagram.get();
      const ssize_t code = fi_send(endpoint_.get(), datagram->data(), datagram->size(), nullptr, peer.index, context);
      if (code == -FI_EAGAIN) return false;
      if (code == 0) {
        ++peer.in_flight;
        peer.waiting.pop();
        flights_[context] = {&peer, std::move(datagram)};
      } else {
        const bool no_path = code == -FI_EHOSTUNREACH || code == -FI_ENETUNREACH || code == -FI_ECONNREFUSED;
        if (!no_path) fault_ = fmt::format("fi_send: {}", api_.strerror(static_cast<int>(-code)));
        peer.failure = no_path ? Sent::unreachable : Sent::local_fault;
      }
    }
    return true;
  }

  // Returns whether a completion was waiting.
  bool take_completion() {
    fi_cq_msg_entry entry{};
    const ssize_t count = fi_cq_read(completions_.get(), &entry, 1);
    if (count == -FI_EAVAIL) {
      fi_cq_err_entry failure{};
      if (fi_cq_readerr(completions_.get(), &failure, 0) != 1) return false;
      entry.op_context = failure.op_context;
    } else if (count != 1) {
      return false;
    }
    if (const auto flight = flights_.extract(entry.op_context)) --flight.mapped().peer->in_flight;
    for (Buffer& buffer : receives_) {
      if (&buffer != entry.op_context) continue;
      if (count == 1) inbox_.push({buffer.data(), std::min(entry.len, buffer.size())});
      spent_.push_back(&buffer);
    }
    return true;
  }

  Libfabric api_;
  OfiOffers offer_;
  std::string network_suffix_;
  std::string fault_ = "libfabric does not take the other port's address";
  std::vector<std::uint8_t> name_ =
      std::vector<std::uint8_t>((max_port_address_bytes - ofi_address_prefix.size() - sizeof "@ffff") / 2);
  std::vector<Buffer> receives_ = std::vector<Buffer>(ofi_receives);
  std::vector<Buffer*> spent_;
  std::map<std::string, Peer> peers_;
  std::set<Peer*> backlog_;
  std::map<void*, Flight> flights_;
  DatagramQueue inbox_{DatagramQueue::for_all_peers};
  OfiObject<fid_fabric> fabric_;
  OfiObject<fid_domain> domain_;
  OfiObject<fid_av> table_;
  OfiObject<fid_cq> completions_;
  OfiObject<fid_ep> endpoint_;
};

// The cxi provider spins for up to three seconds when it closes an endpoint that has sends open, as after a dead peer.
class ClosedAside final : public DatagramPort {
 public:
  explicit ClosedAside(std::shared_ptr<OfiPort> port) : port_(std::move(port)) {}
  ClosedAside(const ClosedAside&) = delete;
  ClosedAside& operator=(const ClosedAside&) = delete;
  ~ClosedAside() override {
    if (port_->has_open_sends()) run_detached([port = std::move(port_)]() mutable { port.reset(); }, [] {});
  }

  [[nodiscard]] std::string address() const override { return port_->address(); }
  [[nodiscard]] std::size_t mtu() const override { return port_->mtu(); }
  [[nodiscard]] std::string fault() const override { return port_->fault(); }
  [[nodiscard]] int fd() const override { return port_->fd(); }
  Sent send(const std::string& to, std::string_view datagram) override { return port_->send(to, datagram); }
  std::optional<std::string> receive() override { return port_->receive(); }

 private:
  std::shared_ptr<OfiPort> port_;
};

}  // namespace

tl::expected<std::unique_ptr<DatagramPort>, AccessError> open_ofi_port(const std::string& provider,
                                                                       const std::string& domain) {
  return open_or_explain(domain, [&]() -> std::unique_ptr<DatagramPort> {
    const auto api = load_libfabric(system_libfabric);
    if (!api) throw AccessError{AccessFault::library_missing, api.error()};
    return std::make_unique<ClosedAside>(std::make_shared<OfiPort>(*api, find_ofi_offer(*api, provider, domain)));
  });
}

}  // namespace fabric_check
