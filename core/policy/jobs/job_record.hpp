// A job as the scheduler has it, and the changes that can be asked for. Times are seconds since the epoch.
#pragma once

#include <array>
#include <chrono>
#include <optional>

#include "core/base/fields.hpp"
#include "core/base/host_list.hpp"

namespace fabric_check {

struct QueuedJob {
  std::string admin_comment;
  Hosts excluded;
  Hosts required;
  int nodes = 0;
  int restarts = 0;
  bool held_by_requeue = false;  // It was requeued into a hold, which nobody has changed since.
};

// What became of a job's latest run. One that was preempted counts as cancelled.
enum class Ending { none, succeeded, failed, cancelled, timed_out, requeued };
constexpr auto names_of(Ending /*tag*/) {
  return std::array{"none", "succeeded", "failed", "cancelled", "timed-out", "requeued"};
}

struct JobRecord {
  bool running = false;  // Or suspended.
  bool batch = false;
  bool requeueable = false;
  std::uint32_t leader = 0;  // The job itself, or the first component of its heterogeneous job.
  std::string batch_host;
  std::string partition;
  bool in_reservation = false;
  Hosts allocated;
  QueuedJob queued;
  std::uint32_t id = 0;
  bool pending = false;
  bool completing = false;  // Some node has yet to finish with its last run.
  bool backfilled = false;
  std::uint32_t priority = 0;
  int nice = 0;
  std::int64_t submitted = 0;                   // A requeue sets this, once the last node has finished with the job.
  std::int64_t begin = 0;                       // The earliest that it may start.
  std::int64_t started = 0;                     // Its latest run.
  std::vector<std::uint32_t> other_components;  // Those that it leads.
  Ending ending = Ending::none;
};

// One call makes all of these.
struct JobUpdate {
  std::optional<std::string> admin_comment;
  std::optional<bool> requeueable;
  std::optional<std::int64_t> begin;      // Only of a pending job,
  std::optional<Hosts> excluded;          // as are these.
  std::optional<std::uint32_t> priority;  // This fixes it, and resets the nice value.
  bool frees_priority = false;            // It would also release a job that is held.
  std::optional<int> nice;
};

// What Slurm's release and settings make of a restart.
struct RestartLimits {
  std::chrono::seconds credential_lifetime{120};
  // Before 23.02, slurmd forgets a job's last run only if it has not tidied its list of jobs within two seconds. If it
  // still knows the job, it skips the prolog.
  bool may_skip_prolog = false;
  bool defers_batch = false;  // A skipped prolog then makes Slurm drain the job's first node.

  // From the end of a run, the least wait after which the prolog is sure to run, whatever else the nodes do.
  [[nodiscard]] std::chrono::seconds safe_wait() const {
    return may_skip_prolog ? credential_lifetime + std::chrono::seconds{4} : std::chrono::seconds{1};
  }
  // The same, on nodes where no other job starts or ends meanwhile.
  [[nodiscard]] std::chrono::seconds quiet_wait() const { return std::chrono::seconds{may_skip_prolog ? 3 : 1}; }
};

// What is left to do for a requeued job once its nodes have finished with it, which is after the prolog has ended.
struct FollowUp {
  std::uint32_t job = 0;
  int restarts = 0;                     // These two are as the prolog left them. If they have changed,
  std::int64_t begin = 0;               // somebody else has had a word.
  std::int64_t wait = 0;                // In seconds. Zero: it restarts at once.
  std::vector<std::string> kept_nodes;  // They are reserved for it.
  std::uint32_t priority = 0;           // That which it had. Zero: there is none to pin.
  bool backfilled = false;
  FABRIC_CHECK_FIELDS(FollowUp, job, restarts, begin, wait, kept_nodes, priority, backfilled);
};

}  // namespace fabric_check
