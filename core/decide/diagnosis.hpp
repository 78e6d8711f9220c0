// What the probing rounds so far add up to, and whether another would tell more.
#pragma once

#include <optional>
#include <vector>

#include "core/decide/assess.hpp"
#include "core/decide/networks/job_network.hpp"

namespace fabric_check {

struct NextRound {
  Plan plan;
  bool after_pause = false;  // It looks again at trouble, and a link that drops for an instant must not be seen twice.
  bool only_confirms = false;  // The verdict stands without it, so it begins only if there is time to finish.
};

struct Diagnosis {
  int basis = 0;  // The place of the round that it rests on.
  Choice choice;
  RoundView view;         // Of that round.
  Assessment assessment;  // A loss counts only if two rounds saw it.
  std::optional<NextRound> further;
};

// Of the one network that the request leads to. At least one of the rounds must be a probe.
Diagnosis diagnose_network(const Job& job, const std::vector<Round>& rounds, const NetworkRequest& request);

// The places of the rounds of those attempts that probed with each port's own GID and partition.
std::vector<int> plain_rounds(const std::vector<Round>& rounds, int first_attempt, int last_attempt);

// The choice that a round suggests, before any probe speaks against it.
Choice first_choice(const Round& round, const NetworkRequest& request);

// A provider works for the job if it works on every node that looked, and is broken if it is on any.
std::optional<Providers> common_providers(const Grouped<Profile>& profiles);

}  // namespace fabric_check
