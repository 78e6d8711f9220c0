#include "core/checks/links/links.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks/links/port_norm.hpp"

namespace fabric_check {
namespace {

constexpr int cable_lanes = 4;

// Up to HDR, no switch splits a cable into single lanes. So a port on one lane has lost its other lanes, and no peer is
// needed to show that.
bool has_fallen_to_one_lane(const PortView& port) {
  constexpr double hdr_lane_gbps = 50;
  return traits_of(port.fabric).has_subnet_manager() && port.width == 1 && port.rate_gbps <= hdr_lane_gbps;
}

}  // namespace

bool may_be_training(const NodeView& node, const PortView& port) {
  return node.boot_grace && !node.boot_grace->lost_ports.contains(port.label());
}

bool may_be_training(const NodeView& node, Fabric fabric) {
  if (!node.boot_grace) return false;
  const auto& lost = node.boot_grace->lost_ports;
  return std::none_of(lost.begin(), lost.end(), [&](const auto& port) { return port.second == fabric; });
}

std::optional<Excuse> training_excuse(const NodeView& node, const PortView& port) {
  return may_be_training(node, port) ? std::optional{Excuse::booting} : std::nullopt;
}

bool is_odd_one_out(const NodeView& node, const PortView& port) {
  constexpr int least_siblings = 3;
  int active = 0;
  for (const PortView& other : node.ports) {
    if (&other == &port || other.fabric != port.fabric || other.make() != port.make() || is_internal(other.use))
      continue;
    if (!other.active() || other.device == port.device) return false;
    ++active;
  }
  return active >= least_siblings;
}

void report_training(Finding finding, Report& report) {
  finding.message += "; the node has only just booted";
  finding.remedy = "try again in a few minutes: links take a while to come up after a boot";
  report.sight(std::move(finding), Loss::node, Excuse::booting);
}

double recent_increase(const std::vector<CounterEvent>& events, std::string_view counter, std::int64_t now,
                       std::int64_t window) {
  double total = 0;
  for (const CounterEvent& event : events) {
    const auto end = static_cast<double>(event.time);
    const double age = static_cast<double>(now) - end;
    if (event.counter != counter || std::abs(age) >= static_cast<double>(window)) continue;
    const double span = end - static_cast<double>(event.since);
    const double inside = static_cast<double>(window) - age;
    total += static_cast<double>(event.increase) * (span > inside ? inside / span : 1);
  }
  return std::round(total);
}

std::vector<SlowPort> slow_ports(const JobNodes& job) {
  const PortNorm rates{job, &PortView::rate_gbps, Among::one_model};
  const PortNorm widths{job, &PortView::width, Among::one_model};
  std::vector<SlowPort> slow;
  for (const auto& [node, ranks] : job.nodes) {
    for (const PortView& port : node.ports) {
      const double usual = rates.usual_for(node, port);
      if (usual <= 0) continue;
      if (port.rate_gbps < std::max(usual, port.earlier_rate_gbps)) {
        slow.push_back({&port, ranks, usual, widths.usual_for(node, port)});
      } else if (has_fallen_to_one_lane(port)) {
        slow.push_back({&port, ranks, port.rate_gbps * cable_lanes, cable_lanes});
      }
    }
  }
  return slow;
}

}  // namespace fabric_check
