// The scheduler's view of a job, and the changes that we can ask for. Times are seconds since the epoch.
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
  bool held_by_requeue = false;  // The job was requeued into a hold, and nobody has changed the hold since.
};

// How a job's latest run ended. A preempted run counts as cancelled.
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
  bool completing = false;  // Some node has not yet finished with the job's last run.
  bool backfilled = false;
  std::uint32_t priority = 0;
  int nice = 0;
  // A requeue resets this time once the last node has finished with the job.
  std::int64_t submitted = 0;
  std::int64_t begin = 0;                       // The earliest time at which the job may start.
  std::int64_t started = 0;                     // The start of the latest run.
  std::vector<std::uint32_t> other_components;  // The components that this job leads.
  Ending ending = Ending::none;
};

// One call to the controller makes all of these changes.
struct JobUpdate {
  std::optional<std::string> admin_comment;
  std::optional<bool> requeueable;
  std::optional<std::int64_t> begin;      // Only for a pending job.
  std::optional<Hosts> excluded;          // Only for a pending job.
  std::optional<std::uint32_t> priority;  // Pins the priority, and resets the nice value.
  bool frees_priority = false;            // Unpins the priority. This also releases a held job.
  std::optional<int> nice;
};

// How Slurm's release and settings limit the time of a restart.
struct RestartLimits {
  std::chrono::seconds credential_lifetime{120};
  // Before 23.02, slurmd forgets a job's last run only if slurmd has not tidied its list of jobs in the last two
  // seconds. A slurmd that still knows the job skips the prolog.
  bool may_skip_prolog = false;
  bool defers_batch = false;  // A skipped prolog then makes Slurm drain the job's first node.
  // Under priority/basic a priority never changes, and a job whose priority is freed goes to the back of the queue.
  bool has_constant_priorities = false;

  // The shortest wait, from the end of a run, after which the prolog is sure to run, whatever else the nodes do.
  [[nodiscard]] std::chrono::seconds safe_wait() const {
    return may_skip_prolog ? credential_lifetime + std::chrono::seconds{4} : std::chrono::seconds{1};
  }
  // The shortest such wait on nodes where no other job starts or ends meanwhile.
  [[nodiscard]] std::chrono::seconds quiet_wait() const { return std::chrono::seconds{may_skip_prolog ? 3 : 1}; }
};

// The work that must wait until a requeued job's nodes have finished with it, which is after the prolog has ended.
struct FollowUp {
  std::uint32_t job = 0;
  // `restarts` and `begin` are as the prolog left them. If either differs now, somebody else has changed the job.
  int restarts = 0;
  std::int64_t begin = 0;
  std::int64_t wait = 0;                // In seconds. Zero means that the job restarts at once.
  std::vector<std::string> kept_nodes;  // The nodes that are reserved for the job.
  std::uint32_t priority = 0;           // The priority before the requeue. Zero means do not pin.
  bool backfilled = false;
  FABRIC_CHECK_FIELDS(FollowUp, job, restarts, begin, wait, kept_nodes, priority, backfilled);
};

}  // namespace fabric_check
