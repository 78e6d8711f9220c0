// What the checks of links share.
#pragma once

#include "core/base/tally.hpp"
#include "core/checks/check.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

// link-down, for a caller that has no Shortfall.
Finding down_port(const PortView& port, Severity severity);
Finding fewer_rails_than(int wanted, const RailCount& rails);
Finding degraded_rail(const PortView& port);
// The finding has the code with which the port was lost.
Finding benched_rail(const PortView& port);
// The wording of port-init.
Finding port_without_manager(const PortView& port, Severity severity);

// True within `boot_grace`, unless the port has been Active since the boot.
bool may_be_training(const NodeView& node, const PortView& port);
// For a finding about all ports of a kind, some of which may have no device yet.
bool may_be_training(const NodeView& node, Fabric fabric);
std::optional<Excuse> training_excuse(const NodeView& node, const PortView& port);
// Whether the port is the only one of four or more identical cards that is not Active. Such a port is unlikely to be a
// spare: a node usually has several spares, or a spare is on the same device as a port in use.
bool is_odd_one_out(const NodeView& node, const PortView& port);

// Reports a fault of a node that has just booted. The job is still refused, but the node is not drained.
void report_training(Finding finding, Report& report);

// Events that ended longer ago than this no longer count.
inline constexpr std::int64_t counter_history_seconds = std::int64_t{6} * 3600;
// Both counters count the same drops.
inline constexpr std::array drop_counters{std::string_view{"link_downed"}, std::string_view{"carrier_down_count"}};
struct ErrorAllowance {
  const char* counter;
  double per_hour;
};

// A healthy link has occasional errors. 120 an hour is about a bit error rate of 1e-12 at 40 Gb/s.
inline constexpr std::int64_t error_window_seconds = 3600;
inline constexpr auto error_allowances = std::to_array<ErrorAllowance>({{"symbol_error", 120},
                                                                        {"port_rcv_errors", 120},
                                                                        {"rx_crc_errors", 120},
                                                                        {"link_error_recovery", 5},
                                                                        {"local_link_integrity_errors", 5}});

// A counter's value alone means nothing: it may be years old. A rise is taken to be spread evenly between its two
// samples, and the part inside the window counts.
double recent_increase(const std::vector<CounterEvent>& events, std::string_view counter, std::int64_t now,
                       std::int64_t window);

// A port that runs below its peers' rate or its own earlier one, or on one lane of a cable that has four.
struct SlowPort {
  const PortView* port = nullptr;
  RankSet ranks;
  double usual_gbps = 0;
  int usual_width = 0;

  [[nodiscard]] bool is_narrow() const { return port->width > 0 && port->width < usual_width; }
};
std::vector<SlowPort> slow_ports(const JobNodes& job);

}  // namespace fabric_check
