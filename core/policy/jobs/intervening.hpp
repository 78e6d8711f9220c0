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
  bool is_own_request = false;  // Else it is the site's default.
  bool is_by_root = false;      // Only root can keep a job's place, or note anything on it.
  std::string cause;            // One line.
  Marks moves;                  // What the job's notes get if it is requeued.
  Hosts at_fault;
  bool is_behind_switch = false;
  bool script_handles_signal = false;
  std::string kept_notes;  // As for `count_refusals`.
  std::int64_t time = 0;   // Seconds since the epoch.
};

// Nothing if the job is to be requeued. Both records are the same for a job of one component.
std::optional<std::string> why_not_requeued(const Intervention& order, const JobRecord& own, const JobRecord& leader);

// The job's log is told first. False if the controller did not carry it out, so that it is worth another try.
bool intervene(const Intervention& order, Controller& controller, ActionLog& actions);

}  // namespace fabric_check
