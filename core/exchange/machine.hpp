// The interface between the protocol and the node that it runs on.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/system/clock.hpp"
#include "core/exchange/message.hpp"
#include "core/model/view.hpp"
#include "core/probe/datagram_port.hpp"
#include "core/probe/meter.hpp"
#include "core/probe/tcp/tcp_probe.hpp"

namespace fabric_check {

struct OpenPort {
  CardPort card;
  std::unique_ptr<DatagramPort> port;
};

struct Inspection {
  Profile profile;
  NodeView view;                // The profile as seen under the round's plan.
  std::vector<OpenPort> ports;  // Empty unless the plan probes.
  std::vector<std::string> addresses;
  std::uint64_t token = 0;            // New in each inspection, to tell its pings from those of other rounds and jobs.
  std::optional<std::string> unread;  // Why the node could not be read. If set, the other fields are empty.
  std::string layout;                 // See Likeness.
  bool shared = false;                // See Summary::shared.

  // The value for Card::degraded_ports.
  [[nodiscard]] int degraded_ports() const {
    const auto is_out = [&](const PortView& port) {
      return !port.degraded.empty() && port.counts_for(view.fabric) && (port.benched || !port.active());
    };
    return static_cast<int>(std::ranges::count_if(view.ports, is_out) + std::ranges::count_if(view.missing, is_out));
  }

  // The value for Card::lacks_rail.
  [[nodiscard]] bool lacks_rail() const {
    return port_where(view, [&](const PortView& port) {
             const bool is_rail = port.relied_on() || (port.was_cabled && traits_of(port.fabric).has_subnet_manager());
             return port.counts_for(view.fabric) && (port.benched || (!port.active() && is_rail));
           }) != nullptr;
  }

  void summarize(Summary& summary, int rank) const {
    if (unread) return add_to(summary.unread, *unread, RankSet::of(rank));
    add_to(summary.profiles, profile, RankSet::of(rank));
    summary.likeness.merge({layout});
    if (shared) summary.shared.insert(rank);
  }
};

// How a round probes a port. Returns nothing if the round does not open the port.
inline std::optional<Bench> bench_of(const NodeView& node, const PortView& port, const Plan& plan) {
  if (!plan.probes()) return std::nullopt;
  if (port.ready_for(node.fabric)) return Bench::none;
  if (port.benched) return Bench::degraded;
  const bool gets_a_ping = port.unused && port.active() && !port.ignored && !port.access && !plan.choice;
  return gets_a_ping ? std::optional{Bench::unused} : std::nullopt;
}

inline constexpr std::chrono::seconds describing_time{5};

class Machine {
 public:
  virtual ~Machine() = default;

  // Any other member may take seconds, so callers must read the time again after each call.
  [[nodiscard]] virtual Time now() const = 0;
  // Reads the node again, and opens new queue pairs. The plan's `lossy` is empty unless this node is lossy.
  virtual Inspection inspect(const Plan& plan) = 0;
  // Null if no socket could be opened.
  virtual TcpProbe* tcp() = 0;
  [[nodiscard]] virtual std::string host_name() const = 0;
  // If `usable` is absent, the usable ports come from the job's stored result.
  virtual Settlement settle(const Choice& choice, const std::optional<std::vector<std::string>>& usable) = 0;
  // Returns null if the port cannot be measured.
  virtual std::unique_ptr<Meter> open_meter(const std::string& label, const Choice& choice) = 0;
  // Describes this node's ports on the job's network. Returns within `describing_time`.
  virtual std::vector<PortDetail> describe(const Choice& choice) = 0;
};

}  // namespace fabric_check
