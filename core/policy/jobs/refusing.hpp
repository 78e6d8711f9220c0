// Takes a refused job off its nodes, and requeues the job if possible. Fetches no table of nodes or jobs.
#pragma once

#include "core/policy/action_log.hpp"
#include "core/policy/controller.hpp"

namespace fabric_check {

struct Refusal {
  Config config;  // In mode "observe", the actions are only logged.
  Hosts hosts;
  Verdict verdict;
  std::uint32_t job = 0;
  std::string cause;            // One line, for the job's comment.
  std::string notice;           // For the user of a job that cannot be requeued.
  std::int64_t time = 0;        // Seconds since the epoch.
  std::string kept_notes;       // As for `count_refusals`.
  Time deadline = Time::max();  // At this time the verdict is sent, even if the work is not finished.

  [[nodiscard]] bool observing() const { return config.mode == Mode::observe; }
};

void refuse_job(const Refusal& refusal, Controller& controller, ActionLog& actions);

}  // namespace fabric_check
