// What fabric faults cost a busy site, in node-hours. It goes by what was staged, whatever a check made of that.
// docs/performance.md has the assumptions.
#pragma once

#include "tests/simulator/fleet/queue.hpp"

namespace fabric_check::simulator {

struct Losses {
  double failed_starts = 0;
  double interruptions = 0;
  double slow_jobs = 0;
  double idle_nodes = 0;
  double needless_waits = 0;  // Idle nodes, as many as refused jobs that need no RDMA are waiting for.
  double checks = 0;
  int failed_jobs = 0;  // At their start. What it costs their owners to submit them again is not in the hours.

  [[nodiscard]] double total() const {
    return failed_starts + interruptions + slow_jobs + idle_nodes + needless_waits + checks;
  }
};

struct JobEnd {
  std::int64_t time = 0;
  bool failed_to_start = false;
  std::optional<std::int64_t> broke;  // When a fault stopped it in mid-run.
};

// What a job meets with.
struct Care {
  bool is_corrected = false;  // It is kept off ports that pass nothing.
  bool is_watched = false;
  OnFault on_fault = OnFault::tell;
};

// Adds what the faults cost a job that starts now.
JobEnd run_job(const Staging& staging, const Work& work, const std::vector<int>& nodes, std::int64_t now,
               const Care& care, Losses& losses);

// After each round of scheduling. The queue has work for every node.
void count_idle_nodes(const JobQueue& queue, std::int64_t now, Losses& losses);

inline double node_hours(std::int64_t nodes, double seconds) { return static_cast<double>(nodes) * seconds / hour; }

}  // namespace fabric_check::simulator
