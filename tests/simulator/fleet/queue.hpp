// A queue that never runs dry, and a scheduler that starts its jobs in order and backfills.
#pragma once

#include <functional>
#include <list>

#include "tests/simulator/fleet/staging.hpp"
#include "tests/simulator/random.hpp"
#include "tests/simulator/scheduler.hpp"

namespace fabric_check::simulator {

inline constexpr std::int64_t scheduling_interval = 20 * minute;
inline constexpr std::int64_t longest_job = 12 * hour;

struct Work {
  std::uint32_t id = 0;
  int nodes = 0;
  std::int64_t length = 0;
  bool needs_rdma = true;
  bool requeueable = true;
  int refusals = 0;
  std::set<int> tried_nodes;
};

// Gives the time at which the job leaves those nodes. Nothing: it was refused, and its record says what became of it.
using Launch = std::function<std::optional<std::int64_t>(const Work& work, const std::vector<int>& nodes)>;

class JobQueue {
 public:
  // `slurm` must have the pool. Each job has a record there until it runs.
  JobQueue(const Staging& staging, SchedulerState& slurm);

  // The refused jobs that are due, and then new ones if it may take those.
  void start_jobs(std::int64_t now, bool takes_new_jobs, const Launch& launch);
  // False if the job was refused.
  bool start_on(const std::vector<int>& nodes, const Launch& launch);
  void end_jobs_on(int node) { busy_until_[node] = 0; }
  void note_busy_nodes(std::int64_t now);

  [[nodiscard]] const std::list<Work>& refused() const { return refused_; }
  [[nodiscard]] int idle_nodes(std::int64_t now) const;

 private:
  enum class Try { started, refused, waits_for_nodes, not_now };

  Work draw_work(int most_nodes);
  [[nodiscard]] std::vector<int> nodes_for(const Hosts& excluded, std::int64_t free_by) const;
  std::vector<int> place(int count, std::vector<int> idle);
  bool start(Work& work, const std::vector<int>& nodes, const Launch& launch);
  Try retry(Work& work, std::int64_t now, std::int64_t end_by, const Launch& launch);
  // Gives the time by which later jobs must have ended, so that none delays a refused job that is waiting for nodes.
  std::int64_t restart_refused(std::int64_t now, const Launch& launch);
  [[nodiscard]] std::int64_t earliest_start(const Work& work, std::int64_t now) const;

  const Staging& staging_;
  SchedulerState& slurm_;
  Random random_{staging_.seed};
  std::vector<std::int64_t> busy_until_;
  std::list<Work> refused_;
  std::uint32_t next_id_ = first_other_job;
};

}  // namespace fabric_check::simulator
