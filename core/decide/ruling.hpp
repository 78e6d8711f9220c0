// The only place that decides to mark or drain a node. The prolog, the health check and `test` all use it.
#pragma once

#include "core/base/grouped.hpp"
#include "core/model/policy.hpp"
#include "core/model/sighting.hpp"

namespace fabric_check {

// Whether a switch on a node's paths may be the cause of the node's lost echoes.
enum class Switches { cleared, in_doubt, at_fault };

struct NodeState {
  bool in_service = true;
  bool under_maintenance = false;
};

// Counts of nodes across the whole cluster.
struct DrainCount {
  int allowed = 0;
  int used = 0;
  int with_same_fault = 0;  // Includes this node.
};

// Everything besides the sighting that affects a ruling. An absent value was not asked for, or Slurm gave no answer.
struct Surroundings {
  bool is_test = false;
  bool observing = false;
  Switches switches = Switches::cleared;
  std::optional<NodeState> node;
  std::optional<DrainCount> count;
  bool holds_lock = false;     // The count was made under the cluster's lock, which is still held.
  bool is_beside_job = false;  // A job's watchers have made the check.
};

Ruling rule(const Sighting& seen, const Surroundings& around, const Policy& policy);

// Whether the site drains a node for such a fault, if the node has no excuse.
bool site_drains_for(const Policy& policy, const std::string& code, Loss loss);

// The nodes whose ruling could be more severe after one more round.
RankSet needing_a_round(const Grouped<Sighting>& sightings, const Policy& policy);

// The faulty nodes: those that were seen twice, with no excuse, to have a fault that the site drains for.
RankSet unfit_nodes(const Grouped<Sighting>& sightings, const Policy& policy = {});

}  // namespace fabric_check
