// Turns a finished round into the facts that the checks are given.
#pragma once

#include "core/checks/assessment.hpp"
#include "core/decide/networks/views.hpp"

namespace fabric_check {

// A probed pair whose ends were both heard from.
struct Link {
  int prober = 0;
  int target = 0;
  const EdgeResult* result = nullptr;
};

// A round's results, arranged by node. The view and its round must outlive this object, which points into them.
struct Evidence {
  const Job& job;
  const RoundView& view;
  const Round& round;
  Fabric fabric;
  bool asked;                          // The job has named that fabric.
  std::vector<const NodeView*> nodes;  // By rank; null for a silent node.
  std::vector<Link> links;
  RankSet unfinished;   // Nodes that did not report on one of their targets.
  RankSet still_tried;  // Nodes that were being probed, and on which no probe finished.

  bool no_common_rail = round.no_common_rail;

  Evidence(const Job& checked, const RoundView& finished, const Choice& choice);
};

// Each of these functions works out one kind of fact, and runs the checks on it.
void assess_ports(const Evidence& evidence, Assessment& assessment);
void assess_echoes(const Evidence& evidence, Assessment& assessment);
void assess_connections(const Evidence& evidence, Assessment& assessment);

// A node that has lost more than half of its rails cannot carry a job, so the findings on those rails become errors.
void count_lost_rails(const Grouped<NodeView>& nodes, Fabric fabric, Assessment& assessment);

// Returns `now` without the links whose losses `before` does not confirm.
Evidence with_repeated_losses(Evidence now, const Evidence& before);

// Addresses that more than one node has.
std::vector<std::string> duplicate_addresses(const Summary& summary);

}  // namespace fabric_check
