// How the plugin and the hooks reach a job's watcher on their own node. One that is dead or stuck costs them no more
// than `watcher_patience`.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/base/system/clock.hpp"
#include "core/model/job/on_fault.hpp"

namespace fabric_check {

// The watcher sends an empty line as soon as it has a note.
inline constexpr std::chrono::seconds watcher_patience{3};
// From the watcher's latest line, which it repeats only while Slurm is not ending the job. That is well within the
// minute after which Slurm takes a step for unkillable.
inline constexpr std::chrono::seconds answer_patience{30};

struct LocalNote {
  enum class Kind : char {
    action_asked = 'A',  // The step has its own `on_fault`.
    action_over = 'O',
    failed = 'F',  // The step waits for the answer's lines.
    interrupted = 'I',
    dismissed = 'D',  // The job has left the node.
  };
  Kind kind = Kind::dismissed;
  std::uint32_t step = 0;
  OnFault action = OnFault::tell;

  // Nothing for a message from another node.
  static std::optional<LocalNote> parse(std::string_view text);
};

// Slurm's number for a batch script's step.
inline constexpr std::uint32_t batch_step = 0xfffffffb;

void tell_watcher(std::uint32_t job, const LocalNote& note);

// Empty if there is no watcher, or nothing to say.
std::string ask_watcher(std::uint32_t job, const LocalNote& note);

// It waits while the watcher records what it has seen, and kills one that is not gone by then.
void dismiss_roots_watcher(std::uint32_t job, const std::function<Duration()>& patience);

void dismiss_users_watcher(std::uint32_t job);

}  // namespace fabric_check
