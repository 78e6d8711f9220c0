// Which record is which port's, and what the records keep beside their standing.
#pragma once

#include "core/model/hardware/port_detail.hpp"
#include "core/model/history.hpp"

namespace fabric_check {

inline constexpr std::int64_t day_seconds = std::int64_t{24} * 3600;
inline constexpr std::int64_t week_seconds = 7 * day_seconds;
inline constexpr std::size_t max_rises_of_a_port = 200;
// After this long, a slower card's figure is its normal one.
inline constexpr std::int64_t loopback_lifetime = 30 * day_seconds;
// So many in a week, and the node goes last.
inline constexpr std::size_t interruptions_that_repeat = 2;

// Null if there is none.
const PortRecord* record_of(const History& history, const Port& port);

// It makes one if there is none. A card that is gone may have left its name to another, so say which is meant.
PortRecord& record_named(History& history, const std::string& label, bool gone = false);

// With a record for each of these ports, under its present name. Those of any others are gone.
History with_ports(History history, const std::vector<Port>& ports, std::int64_t now);

// Without what a reboot, the passing of a week or a clock that was set back has made untrue. If slurmd's first health
// check of a boot is the first to see that boot, `boot_grace` counts from then.
History brought_up_to(History history, const Boot& boot, std::int64_t now, bool is_health_check = false);

// The ports must have their records. Counters that rose since the last sample are put down to `job`, and added to
// `risen` too. One that was reset, or is missing from a sample, has not risen.
History with_sample(History history, const CounterSample& sample, const std::string& job,
                    std::vector<CounterEvent>& risen);

// What the records hold of the last sample.
CounterSample last_sample(const History& history);

// Of all ports, the oldest first.
std::vector<CounterEvent> rises_in(const History& history);

// With what this node's cards have reached in writing to themselves.
History with_loopbacks(History history, const std::vector<MeasuredPort>& measured, int rank, std::int64_t now);

History with_interruption(History history, const std::string& port, const Interruption& interruption);

// After a repair, nothing that was counted before it tells against a port.
History without_counts(History history);

}  // namespace fabric_check
