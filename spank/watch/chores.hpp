// All that a watcher asks of Slurm and of other nodes. Each may block, and so runs as an errand.
#pragma once

#include "core/duties/run_records.hpp"
#include "core/watch/course.hpp"
#include "core/watch/news.hpp"
#include "core/watch/watch_message.hpp"
#include "spank/helper/watch_orders.hpp"

namespace fabric_check {

struct JobState {
  bool is_batch = false;
  Ending ending = Ending::none;
  FABRIC_CHECK_FIELDS(JobState, is_batch, ending);
};

struct Chores {
  WatchOrders orders;
  Hosts hosts;

  // Those that had it by the deadline.
  [[nodiscard]] RankSet send(const RankSet& ranks, const WatchMessage& message, Time deadline) const;
  // To the first of the job's nodes that has a watcher. Only the first four nodes are tried, and only those before this
  // node. False if none of them took the message.
  [[nodiscard]] bool send_to_leader(const WatchMessage& message) const;

  // False if Slurm could not be reached.
  [[nodiscard]] bool tell(const News& news) const;
  [[nodiscard]] JobState job_state() const;
  // By host, from Slurm's topology.
  [[nodiscard]] std::map<std::string, std::string> leaves() const;

  // Root's watchers make the check together, and each records it. A user's leading watcher starts a step for it.
  [[nodiscard]] Verdict probe(const Call& call, const RankSet& absent, Time deadline) const;

  [[nodiscard]] bool would_requeue(const Course& course) const;
  // False if it is worth another try.
  [[nodiscard]] bool act(const Course& course) const;

  // These two are root's.
  void keep_answer(const Grouped<Finding>& causes) const;
  void keep_run(const NodeRun& run, const OwnEchoes& echoes) const;
};

}  // namespace fabric_check
