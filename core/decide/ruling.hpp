// The only place that decides against a node. The prolog, the health check and `test` all come here.
#pragma once

#include "core/base/grouped.hpp"
#include "core/model/policy.hpp"
#include "core/model/sighting.hpp"

namespace fabric_check {

// What the switches on a node's paths have to do with its lost echoes.
enum class Switches { cleared, in_doubt, at_fault };

struct NodeState {
  bool in_service = true;
  bool under_maintenance = false;
};

// Across the cluster.
struct DrainCount {
  int allowed = 0;
  int used = 0;
  int with_same_fault = 0;  // This node among them.
};

// All that bears on a ruling beside the sighting. What is absent has not been asked for, or had no answer.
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

// Whether the site drains a node for such a fault, if nothing speaks for the node.
bool site_drains_for(const Policy& policy, const std::string& code, Loss loss);

// The nodes of which a ruling could be graver after one more round.
RankSet needing_a_round(const Grouped<Sighting>& sightings, const Policy& policy);

// The nodes that were twice seen with a fault of their own, of a kind that the site drains for.
RankSet unfit_nodes(const Grouped<Sighting>& sightings, const Policy& policy = {});

}  // namespace fabric_check
