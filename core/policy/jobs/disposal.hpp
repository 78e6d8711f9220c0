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
  bool is_own_request = false;       // Only the job's own `rails=` caused the refusal.
  bool would_run_elsewhere = false;  // The job's next start will not use the nodes at fault.
  int refusal = 1;                   // The number of refusals in a row, including this one.
};

struct Disposal {
  Fate fate = Fate::fail;
  std::chrono::seconds wait{};
  // False if the job's own request refused it. Otherwise a user could hold a place in the queue by asking for too much.
  bool keeps_place = true;
};

Disposal dispose(const Circumstances& job);
bool is_length_of_a_wait(std::chrono::seconds length);

// False if the job's own rights or request caused the refusal, or if its nodes are on fabrics that are not connected.
bool would_repair_help(const Verdict& refusal);

bool is_own_request(const Verdict& refusal);

// Whether other nodes are likely to have the same fault. The verdict must already contain its rulings.
bool is_outage(const Verdict& refusal);

// The nodes that the errors name.
RankSet nodes_at_fault(const Verdict& refusal);

}  // namespace fabric_check
