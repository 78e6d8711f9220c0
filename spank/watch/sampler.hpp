// A watcher's looks at its own node. The rules are in core/watch/lookout.hpp.
#pragma once

#include "core/observe/job_processes.hpp"
#include "core/observe/sysfs/port_signs.hpp"
#include "core/probe/verbs/link_events.hpp"
#include "core/watch/lookout.hpp"
#include "spank/helper/watch_orders.hpp"

namespace fabric_check {

class Sampler {
 public:
  explicit Sampler(const WatchOrders& orders);

  // It looks if a sample is due, or a driver has told of a change. True if it did.
  bool look_if_due();
  // At everything.
  void look_now(bool is_ending);
  // Once the job has left, at its ports only.
  void take_last_look();

  [[nodiscard]] Time next_look() const;
  [[nodiscard]] std::vector<int> fds() const { return events_.fds(); }
  [[nodiscard]] const NodeRun& run() const { return known_.run; }
  [[nodiscard]] Time last_seen_alive() const { return last_seen_alive_; }

 private:
  [[nodiscard]] Look read_ports(bool with_counters) const;
  void take(Look look, bool with_processes);

  JobProcesses processes_;
  std::vector<Port> ports_;
  std::vector<SignFiles> files_;
  LinkEvents events_;
  bool has_events_ = false;
  bool has_alarm_ = false;
  Lookout known_;
  Time last_look_ = Clock::now();
  Time next_sample_;
  Time next_counters_;
  Time next_processes_;
  Time last_seen_alive_ = last_look_;  // A process of the job's.
};

}  // namespace fabric_check
