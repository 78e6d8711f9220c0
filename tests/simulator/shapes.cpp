#include "tests/simulator/shapes.hpp"

#include <fmt/format.h>

#include "core/policy/drains/drain_lock.hpp"

namespace fabric_check::simulator {
namespace {

constexpr int management_rail = 20;
constexpr int unplugged_rail = 21;

void remove_rails_from(Node& node, int first) {
  for (int index = static_cast<int>(node.cables.size()) - 1; index >= 0; --index) {
    if (node.cables[index].rail < first) continue;
    node.cables.erase(node.cables.begin() + index);
    node.profile.ports.erase(node.profile.ports.begin() + index);
  }
}

}  // namespace

void make_nodes_unlike(Cluster& cluster, Random& random, bool fewer_rails) {
  const int rails = static_cast<int>(cluster.nodes[0].cables.size());
  const Fabric fabric = cluster.nodes[0].profile.ports[0].fabric;
  for (int rank = 0; rank < cluster.job.size(); ++rank) {
    Node& node = cluster.nodes[rank];
    std::vector<PortFacts>& ports = node.profile.ports;
    if (fewer_rails && random.chance(0.3)) remove_rails_from(node, random.between(1, rails));
    if (random.chance(0.3)) {
      for (PortFacts& port : ports) port.device = "ibp" + port.device.substr(port.device.find('_') + 1) + "s0";
    }
    if (random.chance(0.3)) {
      ports.push_back({.device = "mlx5_8",
                       .fabric = fabric,
                       .state = PortState::down,
                       .model = "MT_1",
                       .use = PortUse::unplaced,
                       .network = "unplaced",
                       .bus_order = unplugged_rail});
      node.cables.push_back({.rail = unplugged_rail, .lid = rank, .dead = true});
    }
    if (fabric == Fabric::ib && random.chance(0.3)) {
      ports.push_back({.device = "mlx5_bond_0",
                       .fabric = Fabric::roce,
                       .rate_gbps = 25,
                       .mtu = 1024,
                       .gid_kinds = {GidKind::roce_v2_ipv4},
                       .use = PortUse::default_route,
                       .network = "management"});
      node.cables.push_back({.rail = management_rail, .lid = rank, .subnet = "10.0.0.0/16"});
    }
  }
}

void draw_scheduler(Cluster& cluster, Random& random) {
  const Hosts& hosts = cluster.job.hosts;
  const auto any_host = [&] { return hosts[random.below(cluster.job.size())]; };
  SchedulerState& state = cluster.scheduler = running_job(hosts, random.below(5));

  cluster.controller_latency = random.up_to(20ms);
  if (random.chance(0.3)) cluster.controller_latency = random.up_to(random.chance(0.7) ? 1s : 12s);
  if (random.chance(0.3)) cluster.max_drained = {random.below(3), false};
  if (random.chance(0.2)) cluster.nodes[random.below(cluster.job.size())].runs_another_job = true;
  if (random.chance(0.05)) state.reservations.push_back({drain_lock_name, {any_host()}});
  for (PoolNode& node : state.pool) {
    if (random.chance(0.1)) node.kind = "large";
    if (!node.name.starts_with("spare") || !random.chance(0.2)) continue;
    node.drained = true;
    node.reason = "fabric-check: link-down";
  }

  QueuedJob& job = state.job.queued;
  if (random.chance(0.3)) job.admin_comment = fmt::format("fabric-check: refusal {}: earlier", random.between(1, 2));
  if (random.chance(0.2)) job.required = {any_host()};
  if (random.chance(0.2)) job.excluded = {"spare0"};
}

}  // namespace fabric_check::simulator
