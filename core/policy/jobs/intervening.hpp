// Carries out `on_fault` on a running job.
#pragma once

#include "core/model/job/on_fault.hpp"
#include "core/policy/action_log.hpp"
#include "core/policy/controller.hpp"

namespace fabric_check {

inline constexpr int most_moves = 3;

struct Intervention {
  std::uint32_t job = 0;
  OnFault action = OnFault::tell;
  bool is_own_request = false;  // False if the action is the site's default.
  bool is_by_root = false;      // Only root can keep a job's place or write its AdminComment.
  std::string cause;            // One line.
  Marks moves;                  // The marks to add to the job's notes if the job is requeued.
  Hosts at_fault;
  bool is_behind_switch = false;
  bool script_handles_signal = false;
  std::string kept_notes;  // As for `count_refusals`.
  std::int64_t time = 0;   // Seconds since the epoch.
};

// Returns nothing if the job is to be requeued. For a job of one component, `own` and `leader` are the same record.
std::optional<std::string> why_not_requeued(const Intervention& order, const JobRecord& own, const JobRecord& leader);

// Writes a notice to the job's log, and then acts. Returns false if the controller did not carry out the action, so
// that the caller may try again.
bool intervene(const Intervention& order, Controller& controller, ActionLog& actions);

}  // namespace fabric_check
