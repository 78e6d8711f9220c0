// One node's networks of one kind of fabric, and which of them it would give a job.
#pragma once

#include <string>
#include <vector>

#include "core/model/profile.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

enum class Tier { rails, incidental, unreliable };

struct Network {
  std::string name;
  std::string make;
  Tier tier = Tier::rails;
  bool unplaced = false;
  int ports = 0;
  double gbps = 0;         // The total bandwidth when every port works. Spare ports do not count.
  bool active = false;     // Some port is Active.
  bool relied_on = false;  // Some port has a link, has passed, or has been set up by a subnet manager.
};
using Networks = std::vector<Network>;

// Whether the port is left out because it is remembered as unused.
bool rests(const HostFacts& node, const PortFacts& port, const Choice& choice);

// The node's networks, the widest first. Internal, ignored and unused ports are left out, and so are networks that are
// passed over.
Networks networks_of(const Profile& node, Fabric kind, const Choice& choice);

// The widest network of that tier, and any that are equally wide. Empty if the tier has no network.
Networks widest_networks(Fabric kind, const Networks& all, Tier tier);

// Adds to `chosen` the ports whose network is not known, if their make is unknown or is that of some chosen rails.
void add_unplaced(const Networks& all, Networks& chosen);

// Whether these equally wide networks are too different to be the planes of one fabric.
bool are_rivals(const Networks& widest);

double width_of(const Networks& networks);
bool has_network(const Networks& networks, const std::string& name);

}  // namespace fabric_check
