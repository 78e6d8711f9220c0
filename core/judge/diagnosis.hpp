// What the probing rounds so far add up to, and whether another would tell more.
#pragma once

#include <optional>
#include <vector>

#include "core/judge/assessment.hpp"

namespace fabric_check {

struct Diagnosis {
  int basis = 0;  // The round that it rests on.
  Choice choice;
  Assessment assessment;  // A loss counts, and a fault is kept, only if two rounds saw trouble.
  std::optional<Plan> further;
};

// At least one of the rounds must be a probe.
Diagnosis diagnose(const Job& job, const std::vector<Round>& rounds);

// Those of `now` that `before` showed too. They are marked if the node's profile says that an earlier check saw them.
Grouped<Fault> faults_seen_twice(const Grouped<Fault>& now, const Assessment& before, const Grouped<Profile>& profiles);

// The choice that a summary suggests, before any probe speaks against it.
Choice first_choice(const Job& job, const Summary& summary);

// A provider works for the job if it works on every node that looked, and is broken if it is on any.
std::optional<Providers> common_providers(const Grouped<Profile>& profiles);

}  // namespace fabric_check
