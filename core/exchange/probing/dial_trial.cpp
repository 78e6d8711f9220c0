#include "core/exchange/probing/dial_trial.hpp"

#include <algorithm>

#include "core/base/network.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_guessed_addresses = 4;

bool any_of_these(const std::vector<std::string>& addresses, const auto& holds) {
  return std::any_of(addresses.begin(), addresses.end(), holds);
}

bool is_waiting(const DialResult& result) { return result.pending > 0 || result.large_pending; }

}  // namespace

DialTrial::DialTrial(TcpProbe* tcp, const std::vector<std::string>& own_addresses, const Listener& target,
                     const std::string& network, int connections)
    : tcp_(tcp) {
  if (tcp == nullptr || target.port == 0) return;
  std::vector<std::string> addresses = target.addresses;
  std::erase_if(addresses, [&](const std::string& theirs) {
    const bool ours =
        any_of_these(own_addresses, [&](const std::string& own) { return host_of(own) == host_of(theirs); });
    if (ours) duplicate_ = host_of(theirs);
    return ours;
  });
  // A target with no address of its own may run on this same host. The listener's token shows whether it does.
  same_host_ = addresses.empty();
  if (same_host_) addresses = {"127.0.0.1"};

  const auto shared = std::find_if(addresses.begin(), addresses.end(), [&](const std::string& theirs) {
    if (!network.empty()) return in_network(theirs, network);
    return any_of_these(own_addresses, [&](const std::string& own) { return in_network(theirs, network_of(own)); });
  });
  if (shared != addresses.end()) addresses = {*shared};
  addresses.resize(std::min(addresses.size(), max_guessed_addresses));
  for (const std::string& address : addresses) {
    dials_.push_back(tcp->dial({host_of(address), target.port, target.token, connections, true}));
  }
}

DialTrial::~DialTrial() {
  for (const int dial : dials_) tcp_->forget(dial);
}

DialResult DialTrial::best() const {
  const auto merit = [](const DialResult& result) { return std::tuple{result.passed, result.pending, result.failed}; };
  DialResult chosen;
  for (const int dial : dials_) {
    if (DialResult result = tcp_->result(dial); merit(result) > merit(chosen)) chosen = std::move(result);
  }
  return chosen;
}

bool DialTrial::waiting() const { return is_waiting(best()); }

bool DialTrial::passed() const {
  const DialResult result = best();
  return !is_waiting(result) && result.failed == 0;
}

void DialTrial::describe(EdgeResult& result) const {
  const DialResult dial = best();
  result.connections_passed = dial.passed;
  result.connections_failed = dial.failed + dial.pending;
  result.large_segments_lost = dial.large_pending;
  result.connection_error = dial.error.empty() && dial.pending > 0 ? "no answer" : dial.error;
  if (!same_host_ || dial.passed == 0) result.duplicate_address = duplicate_;
}

}  // namespace fabric_check
