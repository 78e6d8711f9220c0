// Some nodes keep the job from using the RDMA fabric of the others.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

bool shows_link(const NodeView& node, Fabric fabric) {
  return std::ranges::any_of(node.ports, [&](const PortView& port) {
    return port.counts_for(fabric) && port.has_link() && !port.incidental();
  });
}

bool has_better_network(const NodeView& node, Fabric fabric) {
  double used = 0;
  std::map<std::string, double> others;
  for (const PortView& port : node.ports) {
    if (port.counts_for(fabric) && !port.incidental()) used += port.full_rate_gbps;
    if (!port.counts_for(fabric) && port.active() && !port.incidental() && !port.unused && !port.ignored)
      others[port.network] += port.rate_gbps;
    if (port.counts_for(fabric) && port.use == PortUse::own_subnet) return false;
  }
  return !ready_ports(node, fabric).empty() &&
         std::any_of(others.begin(), others.end(), [&](const auto& other) { return other.second > used; });
}

void judge_common_network(const JobNodes& job, Report& report) {
  const RankSet guests =
      ranks_where(job.nodes, [&](const NodeView& node) { return node.guest && has_better_network(node, job.fabric); });
  if (guests.empty()) return;
  report.add(
      {.message = fmt::format("lacks the network that other nodes use for jobs, so this job is on a lesser one ({})",
                              name_of(job.fabric)),
       .observed = "another network",
       .expected = "the other nodes' own",
       .remedy = "for the best network, choose nodes of one kind with --constraint or --partition"},
      ranks_in(job.nodes).without(guests));
}

void judge_common_fabric(const JobNodes& job, Report& report) {
  if (job.asked) return;
  if (job.fabric != Fabric::tcp) return judge_common_network(job, report);
  if (!ranks_where(job.nodes, [](const NodeView& node) { return node.expects(Fabric::tcp); }).empty()) return;
  for (const Fabric kind : rdma_fabrics) {
    const auto rests = [&](const PortView& port) { return port.fabric == kind && port.unused; };
    if (!ranks_where(job.nodes, [&](const NodeView& node) {
           return std::any_of(node.ports.begin(), node.ports.end(), rests);
         }).empty())
      continue;
    const RankSet having = ranks_where(job.nodes, [&](const NodeView& node) { return shows_link(node, kind); });
    if (having.empty()) continue;
    report.add(
        {.message = fmt::format("has no {} link while other nodes do, so the job's fabric is TCP", name_of(kind)),
         .observed = "tcp",
         .expected = std::string{name_of(kind)},
         .remedy = "for RDMA, choose nodes of one kind with --constraint or --partition"},
        ranks_in(job.nodes).without(having));
  }
}

}  // namespace

constinit const Check checks::no_common_fabric{
    .code = "no-common-fabric", .is_of_one_job = true, .on_nodes = judge_common_fabric};

}  // namespace fabric_check
