// What must hold of a run.
#pragma once

#include <span>

#include "tests/simulator/run.hpp"
#include "tests/simulator/schedule.hpp"

namespace fabric_check::simulator {

enum class Judgement {
  holds,
  broken,
  irrelevant,  // The schedule has nothing of what the invariant is about.
};

inline Judgement holds_if(bool condition) { return condition ? Judgement::holds : Judgement::broken; }

struct Invariant {
  const char* name;
  Judgement (*judge)(const Schedule& schedule, const Run& run);
};

// Those that every schedule must keep, and those about what the check finds.
std::vector<Invariant> promises();
std::vector<Invariant> findings_invariants();
// Both.
const std::vector<Invariant>& invariants();

struct Score {
  int held = 0;
  int broken = 0;
  std::vector<std::string> examples;  // The first few that broke it.
};

// By invariant, over the schedules of `count` seeds from `first_seed` on.
std::vector<Score> check_schedules(std::uint64_t first_seed, int count);

}  // namespace fabric_check::simulator
