#include "core/exchange/probing/name_check.hpp"

#include <algorithm>

#include "core/base/network.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::milliseconds name_tick{50};
constexpr std::chrono::seconds lookup_patience{3};
constexpr std::chrono::milliseconds dial_patience{750};
constexpr int second_dial_connections = 8;

}  // namespace

NameCheck::NameCheck(TcpProbe& tcp, Whose whose, Launcher node, bool dials)
    : tcp_(tcp), whose_(whose), node_(std::move(node)), dials_(dials), ticks_left_(lookup_patience / name_tick) {}

NameCheck::~NameCheck() {
  if (dial_) tcp_.forget(*dial_);
}

void NameCheck::advance(Time now) {
  if (finished_) return;
  if (now >= next_tick_) {
    next_tick_ = now + name_tick;
    --ticks_left_;
  }
  if (dial_) return take_dial(tcp_.result(*dial_));
  if (const auto addresses = tcp_.resolve(node_.name)) return take_addresses(*addresses);
  if (ticks_left_ < 0) {
    end_with(name_too_slow(name(), lookup_patience));
  }
}

bool NameCheck::belongs_to_node(const std::string& address) const {
  const std::vector<std::string>& known = node_.listener.addresses;
  return std::any_of(known.begin(), known.end(), [&](const std::string& own) { return host_of(own) == address; });
}

void NameCheck::take_addresses(const std::vector<std::string>& addresses) {
  if (addresses.empty()) return end_with(name_without_address(name()));
  // Launchers take the first IPv4 address.
  const auto ipv4 = std::find_if(addresses.begin(), addresses.end(),
                                 [](const std::string& address) { return address.find(':') == std::string::npos; });
  address_ = ipv4 == addresses.end() ? addresses.front() : *ipv4;
  if (is_loopback(address_)) return end_with(name_of_loopback(name(), address_));
  // An address that the node does not have may still be forwarded to the node. Only a connection can show that.
  finished_ = whose_ == Whose::own || (!dials_ && belongs_to_node(address_));
  if (!finished_) start_dial(1);
}

void NameCheck::start_dial(int connections) {
  if (dial_) tcp_.forget(*dial_);
  dial_ = tcp_.dial({address_, node_.listener.port, node_.listener.token, connections});
  ticks_left_ = dial_patience / name_tick;
}

void NameCheck::take_dial(const DialResult& result) {
  finished_ = result.passed > 0 || result.failed + result.pending == 0;
  if (finished_ || (result.pending > 0 && ticks_left_ >= 0)) return;
  if (!std::exchange(redialled_, true)) return start_dial(second_dial_connections);
  const std::string error = result.error.empty() ? "no answer" : result.error;
  if (belongs_to_node(address_)) {
    end_with(name_not_dialled(name(), address_, error));
  } else {
    end_with(name_of_another_host(name(), address_, error));
  }
}

HostName NameCheck::name() const {
  const std::string reachable = "an address that other nodes can reach";
  // The text omits the node's own name, so that all nodes with this fault share one line of the report.
  if (whose_ == Whose::own) return {"its own host name", reachable};
  const std::vector<std::string>& known = node_.listener.addresses;
  return {"the first node's name, " + node_.name + ",", known.empty() ? reachable : host_of(known.front())};
}

void NameCheck::end_with(Finding finding) {
  finished_ = true;
  finding_ = std::move(finding);
}

}  // namespace fabric_check
