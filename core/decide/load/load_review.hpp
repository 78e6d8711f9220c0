// Judges each port by the measurements of `full`. No bandwidth or latency is fixed as the target: a port is compared
// with identical ports, and with its own past. Only the port's best figure counts, so that one slow partner or one busy
// moment cannot make it look slow.
#pragma once

#include "core/base/host_list.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

struct LoadReview {
  Grouped<Finding> findings;  // Each finding about a figure rests on two measurements or more.
  std::vector<MeasuredPort> ports;
  // How many extra rounds of each kind to run while something looks wrong.
  int further_loopbacks = 0;
  int further_pairings = 0;
};

LoadReview review_load(const Hosts& hosts, const std::vector<PairFigure>& figures,
                       const Grouped<std::vector<PortDetail>>& details);

// Adds the review to a verdict that already has the figures. The review replaces what an earlier check or round said
// about the same fault of the same port.
Verdict with_review(Verdict verdict, const LoadReview& review);

// Whether the review would have made a finding of that code, if the port had that fault.
bool has_judged(const MeasuredPort& port, std::string_view code);

}  // namespace fabric_check
