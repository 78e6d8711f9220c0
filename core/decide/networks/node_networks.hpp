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
  double gbps = 0;         // When all is well. Spare ports do not count.
  double port_gbps = 0;    // The fastest one's.
  bool active = false;     // Some port is.
  bool relied_on = false;  // Some port has a link, has passed, or has been set up by a subnet manager.
};
using Networks = std::vector<Network>;

// Whether it is left out for never having had an echo.
bool rests(const HostFacts& node, const PortFacts& port, const Choice& choice);

// The widest first. It leaves out ports that are internal, ignored or unused, and networks that are passed over.
Networks networks_of(const Profile& node, Fabric kind, const Choice& choice);

// The widest of that tier, with those that are as wide. Empty if it has none.
Networks widest_networks(Fabric kind, const Networks& all, Tier tier);

// Adds the ports that no network is known of, where they are like those of `chosen`.
void add_unplaced(const Networks& all, Networks& chosen);

// Whether they are as wide as each other, and too unlike to be the planes of one fabric.
bool are_rivals(const Networks& widest);

double width_of(const Networks& networks);
bool has_network(const Networks& networks, const std::string& name);

}  // namespace fabric_check
