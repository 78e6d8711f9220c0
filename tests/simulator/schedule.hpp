// A seeded cluster with one kind of damage to its fabric, and one kind of trouble for the check itself.
#pragma once

#include "tests/simulator/cluster.hpp"

namespace fabric_check::simulator {

enum class Damage {
  none,
  dead_node,      // Its ports are Active and pass nothing.
  large_packets,  // One node's ports pass only small ones.
  links_down,     // All of one node's, which have passed before.
  duplicate_lid,  // Each port of one node has the LID of another node's, which gets its traffic.
  lost_rail,      // One of several: dead or down on one node, or dead on all.
  dead_fabric,
  split_fabric,
  // These begin and end at any moment.
  flicker,       // Up to six ailments, of any ports of any nodes.
  wandering,     // One after another, about a round each, mostly on one node.
  outages,       // The whole fabric passes nothing, up to three times.
  failed_reads,  // Some nodes cannot read their ports.
};
constexpr auto names_of(Damage /*tag*/) {
  return std::array{"none",        "dead-node",    "large-packets", "links-down", "duplicate-lid", "lost-rail",
                    "dead-fabric", "split-fabric", "flicker",       "wandering",  "outages",       "failed-reads"};
}

enum class Trouble {
  none,
  // Up to 5% of sends fail, each is up to 50 ms late, and one is lost unreported or is half a second late. Starts are
  // up to 2 s apart, a process stalls for up to 1 s, and a live address takes up to 1 s to resolve.
  // A node takes up to 0.3 s to open its ports.
  mild,
  // 1% of the nodes, and at least one, never start, are down or run another version; but not both of the first two.
  silence,
  // Up to 30% of messages are lost, half of them unreported. Any may be 10 s late, or kill its sender or receiver.
  // Any nodes are silent, and starts, stalls and addresses may outlast the deadline.
  harsh,
};
constexpr auto names_of(Trouble /*tag*/) { return std::array{"none", "mild", "silence", "harsh"}; }

struct Schedule {
  Cluster cluster;
  Damage damage = Damage::none;
  Trouble trouble = Trouble::none;
  std::optional<int> victim;  // The one node that can do no fabric work.
  std::optional<int> lost_rail;
  RankSet silent;
  int rails = 1;
  bool unlike = false;  // The nodes differ in their ports' names and number, and in what else they have.

  [[nodiscard]] std::string description() const;
};

Schedule draw_schedule(std::uint64_t seed);

}  // namespace fabric_check::simulator
