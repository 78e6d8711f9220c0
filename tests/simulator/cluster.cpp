#include "tests/simulator/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tests/simulator/random.hpp"

namespace fabric_check::simulator {

Cable& Node::cable_on(int rail) {
  return cables.at(std::find_if(cables.begin(), cables.end(), [&](const Cable& cable) { return cable.rail == rail; }) -
                   cables.begin());
}

PortFacts& Node::port_on(int rail) { return profile.ports[&cable_on(rail) - cables.data()]; }

bool Node::suffers(int port, Ailment ailment, Time time) const {
  return std::any_of(episodes.begin(), episodes.end(), [&](const Episode& episode) {
    return episode.port == port && episode.ailment == ailment && episode.span.has(time);
  });
}

void Cluster::add_rail(Fabric fabric, double rate_gbps) {
  const int rail = static_cast<int>(nodes.front().cables.size());
  const bool routed = fabric != Fabric::ib && fabric != Fabric::opa;
  PortFacts port{.device = fmt::format("mlx5_{}", rail),
                 .fabric = fabric,
                 .rate_gbps = rate_gbps,
                 .width = 4,
                 .mtu = 1024,
                 .model = "MT_1",
                 .firmware = "20.1",
                 .network = std::string{name_of(fabric)},
                 .full_rate_gbps = rate_gbps,
                 .bus_order = rail};
  if (fabric == Fabric::roce) port.gid_kinds = {GidKind::roce_v1, GidKind::roce_v2_link_local, GidKind::roce_v2_ipv4};
  if (!routed) port.pkeys = {0xffff};
  const std::vector<int> lids = Random{seed + rail}.shuffled(job.size());
  for (int rank = 0; rank < job.size(); ++rank) {
    nodes[rank].profile.ports.push_back(port);
    nodes[rank].cables.push_back({.rail = rail,
                                  .lid = lids[rank] + (routed ? rail * max_nodes : 0),
                                  .subnet = routed ? fmt::format("172.{}.0.0/16", rail) : "fe80/1"});
  }
}

void Cluster::shuffle_cables() {
  Random random{seed};
  for (Node& node : nodes) {
    const std::vector<Cable> straight = std::exchange(node.cables, {});
    for (const int index : random.shuffled(static_cast<int>(straight.size()))) node.cables.push_back(straight[index]);
  }
}

void Cluster::remember_ports() {
  for (Node& node : nodes) {
    for (PortFacts& port : node.profile.ports) port.passed_before = port.echoed = true;
  }
}

Cluster make_cluster(int nodes, int rails, Fabric fabric, std::uint64_t seed) {
  Cluster cluster{.job = {.may_drain = true}, .seed = seed};
  for (int rank = 0; rank < nodes; ++rank) {
    cluster.job.hosts.push_back(fmt::format("n{}", rank));
    cluster.nodes.push_back({.addresses = {fmt::format("10.0.{}.{}/16", rank / 250, rank % 250 + 1)}});
  }
  for (int rail = 0; rail < rails; ++rail) cluster.add_rail(fabric);
  cluster.scheduler = running_job(cluster.job.hosts, 2);
  return cluster;
}

}  // namespace fabric_check::simulator
