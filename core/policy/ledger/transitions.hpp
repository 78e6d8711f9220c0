// The one table by which a port's record changes. docs/architecture.md shows it.
#pragma once

#include <set>

#include "core/model/port_record.hpp"

namespace fabric_check {

// What one check has shown of a port.
enum class PortEvent {
  link,           // It was usable, with no traffic tried.
  new_card_link,  // The same, for the first time since its card was replaced or renamed.
  echo,
  guest_echo,   // On a network that the node is on only for the job's sake.
  silence,      // It had no echo, nor had its like on any other node.
  retired,      // It is of another network now, or has not passed for 30 days while others did.
  ignored,      // The site has said so.
  others_link,  // The node passed on other ports, with no traffic tried.
  others_echo,
};
constexpr auto names_of(PortEvent /*tag*/) {
  return std::array{"link",    "new-card-link", "echo",        "guest-echo", "silence",
                    "retired", "ignored",       "others-link", "others-echo"};
}

struct Transition {
  std::array<Standing, names_of(Standing{}).size()> to;  // By the standing that it has.
  // The open faults that it closes: a lost rail, and the others by who can see them.
  bool closes_rail = false;
  bool closes_own = false;
  bool closes_peers = false;
};

const Transition& transition_of(PortEvent event);

// A fault of quality stays open while its code is among those `still_found` on the node.
PortRecord advance(PortRecord record, PortEvent event, const std::set<std::string>& still_found);

// A mark or a drain opens a fault.
PortRecord advance(PortRecord record, const Ruling& ruling, std::int64_t now);

// Whether seeing that fault now is a second check.
bool awaits_second_check(const OpenFault& fault, std::int64_t recheck_after, std::int64_t now);

}  // namespace fabric_check
