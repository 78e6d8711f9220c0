// Works out what the probe rounds so far show, and whether another round would show more.
#pragma once

#include <optional>
#include <vector>

#include "core/decide/assess.hpp"
#include "core/decide/networks/job_network.hpp"

namespace fabric_check {

struct NextRound {
  Plan plan;
  bool after_pause = false;    // Wait first, so that a link that drops for an instant is not seen down in both rounds.
  bool only_confirms = false;  // The verdict does not need this round. Start it only if there is time to finish it.
};

struct Diagnosis {
  int basis = 0;  // The index of the round that the diagnosis rests on.
  Choice choice;
  RoundView view;         // The view of that round.
  Assessment assessment;  // A loss counts only if two rounds saw it.
  std::optional<NextRound> further;
};

// Diagnoses the one network that `request` leads to. At least one of the rounds must be a probe.
Diagnosis diagnose_network(const Job& job, const std::vector<Round>& rounds, const NetworkRequest& request);

// The indexes of the rounds that probed with each port's own GID and partition, within the given range of attempts.
std::vector<int> plain_rounds(const std::vector<Round>& rounds, int first_attempt, int last_attempt);

// The choice that a round's profiles suggest, before any alternative has been tried.
Choice first_choice(const Round& round, const NetworkRequest& request);

// A provider works for the job if it works on every node that looked. It is broken if it is broken on any node.
std::optional<Providers> common_providers(const Grouped<Profile>& profiles);

}  // namespace fabric_check
