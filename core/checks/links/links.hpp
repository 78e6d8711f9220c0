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
// It has the code that the port was lost with.
Finding benched_rail(const PortView& port);
// The wording of port-init.
Finding port_without_manager(const PortView& port, Severity severity);

// Within `boot_grace`, unless it has been Active since the boot.
bool may_be_training(const NodeView& node, const PortView& port);
// For a finding about all ports of a kind, some of which may have no device yet.
bool may_be_training(const NodeView& node, Fabric fabric);
std::optional<Excuse> training_excuse(const NodeView& node, const PortView& port);
// The only one of four or more like cards that is not Active. Spare ports come in numbers, or beside one that is in
// use.
bool is_odd_one_out(const NodeView& node, const PortView& port);

// It refuses the job all the same, and drains nothing.
void report_training(Finding finding, Report& report);

// Events that ended longer ago than this no longer count.
inline constexpr std::int64_t counter_history_seconds = std::int64_t{6} * 3600;
// Both see the same drops.
inline constexpr std::array drop_counters{std::string_view{"link_downed"}, std::string_view{"carrier_down_count"}};
struct ErrorAllowance {
  const char* counter;
  double per_hour;
};

// A healthy link has the odd error. 120 an hour is about a bit error rate of 1e-12 at 40 Gb/s.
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
