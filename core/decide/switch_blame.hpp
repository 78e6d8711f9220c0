// Works out whether the pairs that failed are exactly those whose path leads through one switch.
#pragma once

#include <vector>

#include "core/decide/blame.hpp"
#include "core/model/round.hpp"
#include "core/model/switch.hpp"

namespace fabric_check {

// The pairs that the last retest probed on the verdict's fabric, once for each direction probed. If some pair lost all
// of its rails, only such pairs count as failed. Otherwise a pair has failed if it lost any rail.
std::vector<Meeting> probed_pairs(const Job& job, const std::vector<Round>& rounds, const Verdict& verdict);

// Whether some pairs passed and some failed. Otherwise a faulty switch looks the same as a fault of the whole fabric.
bool is_partly_cut(const std::vector<Meeting>& pairs);
RankSet nodes_that_pass_with_none(const std::vector<Meeting>& pairs);
// Whether one or two dead nodes would explain every failure. Three dead nodes on one switch are not taken for chance.
bool dead_nodes_explain(const std::vector<Meeting>& pairs);

struct SwitchSuspect {
  const Switch* suspect = nullptr;
  RankSet behind;
  std::string side;  // A host list. Traffic between one of these nodes and any other would clear the switch.
};

// Every switch that would give exactly these results if it died or lost its uplinks. The lowest switch comes first.
std::vector<SwitchSuspect> suspect_switches(const SwitchTree& tree, const Hosts& hosts,
                                            const std::vector<Meeting>& pairs);

// As suspect_switches(), but for the failures of one node, whatever else has failed. If the result is empty, no switch
// can be the cause of that node's failures.
std::vector<SwitchSuspect> switches_in_doubt(const SwitchTree& tree, const Hosts& hosts, std::vector<Meeting> pairs,
                                             int node);

// Null if the tree does not have the node.
const Switch* leaf_of(const SwitchTree& tree, const std::string& node);

// Whether some of `hosts` are in the host list `side`, and some are not.
bool crosses(const Hosts& hosts, const std::string& side);

}  // namespace fabric_check
