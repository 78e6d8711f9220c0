// What must hold of a run.
#pragma once

#include <optional>
#include <span>

#include "tests/simulator/run.hpp"
#include "tests/simulator/schedule.hpp"

namespace fabric_check::simulator {

struct Invariant {
  const char* name;
  // Absent: it promises nothing of this schedule.
  std::optional<bool> (*holds)(const Schedule& schedule, const Run& run);
};

std::span<const Invariant> invariants();

struct Score {
  int checked = 0;
  int broken = 0;
  std::vector<std::string> examples;  // The first few.
};

// By invariant, over the schedules of `count` seeds from `first_seed` on.
std::vector<Score> check_schedules(std::uint64_t first_seed, int count);

}  // namespace fabric_check::simulator
