#include "tests/simulator/site.hpp"

#include <numeric>

#include "core/decide/confirmation.hpp"
#include "core/node/offline.hpp"
#include "core/policy/ledger/ledger.hpp"

namespace fabric_check::simulator {

Site::Site(int nodes, const std::function<void(MadeMachine&)>& equip) {
  for (int node = 0; node < nodes; ++node) equip(machines.emplace_back(node));
}

Run Site::run_job(std::vector<int> nodes, std::optional<Fabric> wanted) {
  if (nodes.empty()) {
    nodes.resize(machines.size());
    std::iota(nodes.begin(), nodes.end(), 0);
  }
  Cluster cluster = make_cluster(static_cast<int>(nodes.size()), 0);
  cluster.job.wanted = wanted;
  cluster.job.policy = policy;
  for (std::size_t rank = 0; rank < nodes.size(); ++rank) cluster.nodes[rank] = machines[nodes[rank]].as_node(now);
  Run run = run_check(cluster);
  for (int rank = 0; rank < cluster.job.size(); ++rank) {
    MadeMachine& machine = machines[nodes[rank]];
    const NodeCheck check{cluster.job.hosts, run.enacted.at(0), cluster.nodes[rank].profile, machine.inventory, rank};
    machine.history = enter_check(machine.history, check, now).history;
  }
  return run;
}

Verdict Site::health_check(int node) {
  MadeMachine& machine = machines[node];
  std::list<LocalMachine> alone;
  alone.emplace_back(NodeContext{.read_inventory = [&](Partitions /*wanted*/) { return machine.inventory; },
                                 .opens_devices = false,
                                 .config = machine.config,
                                 .history = machine.history,
                                 .wall_clock = [this] { return now; }});
  Verdict verdict = check_offline({.hosts = {"n"}}, alone);
  verdict.sightings = confirmed(verdict.sightings, verdict.sightings);
  machine.history =
      enter_check(machine.history, {{"n"}, verdict, alone.front().profile(), machine.inventory}, now).history;
  return verdict;
}

}  // namespace fabric_check::simulator
