// The networks of one kind of fabric that would join all of a job's nodes.
#pragma once

#include "core/base/grouped.hpp"
#include "core/decide/networks/node_networks.hpp"

namespace fabric_check {

struct SharedNetwork {
  std::vector<std::string> names;  // Sorted.
  double gbps = 0;  // The best node's bandwidth, so that one broken node does not move a job to another fabric.
  bool on_all_nodes = true;  // Each node has the network, or should have it.
};

// A node that has no network of the `best` tier offers one of another tier, down to `worst`.
SharedNetwork shared_network(const Grouped<Profile>& profiles, Fabric kind, const Choice& choice, Tier best,
                             Tier worst);

}  // namespace fabric_check
