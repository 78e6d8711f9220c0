// What the measurements of `full` say of each port. No figure is fixed: a port is compared with its like, and with its
// own past. It is judged by its best figure, which neither a slow partner nor a busy moment can spoil.
#pragma once

#include "core/base/host_list.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

struct LoadReview {
  Grouped<Finding> findings;  // Each rests on two measurements or more.
  std::vector<MeasuredPort> ports;
  // How many rounds of each kind are worth making, besides the usual ones, while something looks wrong.
  int further_loopbacks = 0;
  int further_pairings = 0;
};

LoadReview review_load(const Hosts& hosts, const std::vector<PairFigure>& figures,
                       const Grouped<std::vector<PortDetail>>& details);

// The verdict has the figures already. What an earlier check or round said of the same gives way to the review.
Verdict with_review(Verdict verdict, const LoadReview& review);

// Whether the review would have made a finding of that code, if the port had that fault.
bool has_judged(const MeasuredPort& port, std::string_view code);

}  // namespace fabric_check
