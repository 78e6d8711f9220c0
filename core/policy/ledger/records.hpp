// Matches records to ports, and updates what the records keep besides the ports' standing.
#pragma once

#include "core/model/hardware/port_detail.hpp"
#include "core/model/history.hpp"

namespace fabric_check {

inline constexpr std::int64_t day_seconds = std::int64_t{24} * 3600;
inline constexpr std::int64_t week_seconds = 7 * day_seconds;
inline constexpr std::size_t max_rises_of_a_port = 200;
// After this long, a card's slower loopback bandwidth counts as its normal bandwidth.
inline constexpr std::int64_t loopback_lifetime = 30 * day_seconds;
// A node goes last once one port has interrupted this many jobs in a week.
inline constexpr std::size_t interruptions_that_repeat = 2;

// Returns null if the port has no record.
const PortRecord* record_of(const History& history, const Port& port);

// Creates the record if there is none. Another card may have taken the name of a card that is gone, so `gone` says
// which of the two is meant.
PortRecord& record_named(History& history, const std::string& label, bool gone = false);

// Gives each of these ports a record under its current name. The records of all other ports are marked as gone.
History with_ports(History history, const std::vector<Port>& ports, std::int64_t now);

// Drops what is out of date after a reboot, after a week, or after the clock was set back. If a health check is the
// first to see a new boot, `boot_grace` counts from that check.
History brought_up_to(History history, const Boot& boot, std::int64_t now, bool is_health_check = false);

// Stores the sample. The ports must have their records already. Each rise since the last sample is noted with `job`,
// and also added to `risen`. A counter that was reset, or is missing from a sample, has not risen.
History with_sample(History history, const CounterSample& sample, const std::string& job,
                    std::vector<CounterEvent>& risen);

// Rebuilds the last sample from the records.
CounterSample last_sample(const History& history);

// The counter rises of all ports, the oldest first.
std::vector<CounterEvent> rises_in(const History& history);

// Stores the bandwidth that each of this node's cards reached in writing to itself.
History with_loopbacks(History history, const std::vector<MeasuredPort>& measured, int rank, std::int64_t now);

History with_interruption(History history, const std::string& port, const Interruption& interruption);

// Clears the counts after a repair, so that earlier errors are not evidence against a port.
History without_counts(History history);

}  // namespace fabric_check
