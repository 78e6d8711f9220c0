// The only place that decides what becomes of a refused job.
#pragma once

#include "core/model/verdict.hpp"
#include "core/policy/jobs/job_record.hpp"

namespace fabric_check {

inline constexpr int refusals_before_hold = 3;
inline constexpr int most_restarts_in_a_row = 3;
inline constexpr std::chrono::seconds longest_wait{3600};

enum class Fate { restart, wait, hold, fail };

struct Circumstances {
  bool batch = false;
  bool requeueable = false;
  bool script_may_have_begun = false;
  bool repair_would_help = true;
  bool is_own_request = false;       // Nothing but its own `rails=` has refused it.
  bool would_run_elsewhere = false;  // Its next nodes will not be those at fault.
  int refusal = 1;                   // In a row, and counting this one.
};

struct Disposal {
  Fate fate = Fate::fail;
  std::chrono::seconds wait{};
  bool keeps_place = true;  // Else any user could hold a place in the queue by asking for too much.
};

Disposal dispose(const Circumstances& job);
bool is_length_of_a_wait(std::chrono::seconds length);

// False where the job's own rights or request stand in its way, or its nodes are on fabrics that never meet.
bool would_repair_help(const Verdict& refusal);

bool is_own_request(const Verdict& refusal);

// Whether other nodes are likely to have the same fault. The verdict must have its rulings.
bool is_outage(const Verdict& refusal);

// The nodes that the errors name.
RankSet nodes_at_fault(const Verdict& refusal);

}  // namespace fabric_check
