// The one table by which a port's record changes. docs/architecture.md shows it.
#pragma once

#include <set>

#include "core/model/port_record.hpp"

namespace fabric_check {

// What one check has shown of a port.
enum class PortEvent {
  link,           // The port was usable, but no traffic was tried.
  new_card_link,  // As `link`, for the first time since the card was replaced or renamed.
  echo,
  guest_echo,   // An echo on a network that the node uses only for this job.
  silence,      // The port had no echo, and nor had the matching port on any other node.
  retired,      // The port is on another network now, or has not passed for 30 days while other ports did.
  ignored,      // The site's settings ignore the port.
  others_link,  // The node passed on other ports, but no traffic was tried.
  others_echo,
};
constexpr auto names_of(PortEvent /*tag*/) {
  return std::array{"link",    "new-card-link", "echo",        "guest-echo", "silence",
                    "retired", "ignored",       "others-link", "others-echo"};
}

struct Transition {
  std::array<Standing, names_of(Standing{}).size()> to;  // The new standing, indexed by the current standing.
  // Which open faults the event closes: a lost rail, faults that the node sees alone, and faults that only peers see.
  bool closes_rail = false;
  bool closes_own = false;
  bool closes_peers = false;
};

const Transition& transition_of(PortEvent event);

// A fault of quality stays open while its code is in `still_found`, the codes that the check found on the node.
PortRecord advance(PortRecord record, PortEvent event, const std::set<std::string>& still_found);

// A mark or a drain opens a fault.
PortRecord advance(PortRecord record, const Ruling& ruling, std::int64_t now);

// Whether a check that sees this fault now counts as the second check.
bool awaits_second_check(const OpenFault& fault, std::int64_t recheck_after, std::int64_t now);

}  // namespace fabric_check
