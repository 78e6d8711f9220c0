// The measurements of --fabric-check=full, by port.
#include <limits>

#include "core/base/median.hpp"
#include "core/checks/check.hpp"
#include "core/decide/evidence/evidence.hpp"

namespace fabric_check {
namespace {

struct BestFigures {
  double gbps = 0;
  double latency_us = std::numeric_limits<double>::infinity();
};

double median_node(const std::map<int, BestFigures>& nodes, double BestFigures::*field) {
  std::vector<double> values;
  values.reserve(nodes.size());
  for (const auto& [rank, best] : nodes) values.push_back(best.*field);
  return median_of(std::move(values));
}

}  // namespace

Grouped<Finding> judge_figures(const std::vector<PairFigure>& figures, const Grouped<Settlement>& nodes) {
  std::map<int, std::map<int, BestFigures>> rails;
  for (const PairFigure& figure : figures) {
    BestFigures& best = rails[figure.rail][figure.from];
    best.gbps = std::max(best.gbps, figure.gbps);
    if (figure.latency_us > 0) best.latency_us = std::min(best.latency_us, figure.latency_us);
  }
  Grouped<Finding> findings;
  for (const auto& [rail, bests] : rails) {
    if (bests.size() < 3) continue;
    const double gbps = median_node(bests, &BestFigures::gbps);
    const double latency = median_node(bests, &BestFigures::latency_us);
    for (const auto& [rank, best] : bests) {
      const Settlement* node = value_of(nodes, rank);
      if (node == nullptr) continue;
      const auto port = std::ranges::find(node->ports, std::optional{rail}, &PortStatus::rail);
      if (port == node->ports.end()) continue;
      Assessment own;
      run_checks(&Check::on_figures, {port->label(), best.gbps, gbps, best.latency_us, latency}, RankSet::of(rank),
                 own);
      merge_into(findings, own.findings);
    }
  }
  return findings;
}

}  // namespace fabric_check
