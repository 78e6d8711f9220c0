// Whether the pairs that failed are those whose path leads through one switch.
#pragma once

#include <vector>

#include "core/decide/blame.hpp"
#include "core/model/round.hpp"
#include "core/model/switch.hpp"

namespace fabric_check {

// Each pair that the last retest probed on the verdict's fabric, once for each direction in which it was. Unless some
// pair has no path at all, one has failed if it lost any rail.
std::vector<Meeting> probed_pairs(const Job& job, const std::vector<Round>& rounds, const Verdict& verdict);

// Some pairs passed and some failed. Only then can a switch be told from the whole fabric.
bool is_partly_cut(const std::vector<Meeting>& pairs);
RankSet nodes_that_pass_with_none(const std::vector<Meeting>& pairs);
// Whether one or two dead nodes would have given the same. Three on one switch are taken for no coincidence.
bool dead_nodes_explain(const std::vector<Meeting>& pairs);

struct SwitchSuspect {
  const Switch* suspect = nullptr;
  RankSet behind;
  std::string side;  // A host list. Traffic between one of these nodes and any other would clear the switch.
};

// Every switch whose death, or loss of its uplinks, would give just these results; the lowest first.
std::vector<SwitchSuspect> suspect_switches(const SwitchTree& tree, const Hosts& hosts,
                                            const std::vector<Meeting>& pairs);

// The same for the failures of one node, whatever else has failed. If there is none, no switch can be their cause.
std::vector<SwitchSuspect> switches_in_doubt(const SwitchTree& tree, const Hosts& hosts, std::vector<Meeting> pairs,
                                             int node);

// Null if the tree does not have the node.
const Switch* leaf_of(const SwitchTree& tree, const std::string& node);

// Whether some of the hosts are on that side, and some are not.
bool crosses(const Hosts& hosts, const std::string& side);

}  // namespace fabric_check
