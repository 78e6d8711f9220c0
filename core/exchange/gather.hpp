// One node's work in the tree of one round: start the children, merge their reports, and report to the parent.
#pragma once

#include <map>
#include <vector>

#include "core/decide/topology.hpp"
#include "core/exchange/outbox.hpp"
#include "core/exchange/timing.hpp"

namespace fabric_check {

class Gather {
 public:
  // `start` is the message for this node's children.
  Gather(Outbox& outbox, const Timing& timing, const Message& start, Time cutoff, Time now);

  // Adds a recipient of this node's reports: the parent, or a node that has bypassed the parent.
  void report_to(int rank);
  void take_report(const Message& report, Time now);
  // Returns true when a heartbeat is due. A heartbeat repeats `start` to the children that have not reported yet, and
  // bypasses the children that have been silent for too long.
  bool beat(Time now);
  // `deadline` is when this node stops waiting for a verdict.
  void send_report(Summary own, bool finished, PortMask reached_ports, Time deadline, Time now);

  [[nodiscard]] bool children_finished() const;
  [[nodiscard]] PortMask ports_reached_by_children() const;
  [[nodiscard]] Summary with_children(Summary own) const;
  // The earliest time at which a node below this one stops waiting for a verdict. Only nodes that reported count.
  [[nodiscard]] Time first_deadline() const { return first_deadline_; }
  [[nodiscard]] Time cutoff() const { return cutoff_; }
  [[nodiscard]] Time next_beat() const { return next_beat_; }
  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const Message& start() const { return *start_; }

 private:
  struct Child {
    Time heard_at;
    bool direct = true;
    bool heard = false;
    bool finished = false;
    PortMask reached_ports = ~PortMask{0};
  };

  void adopt(int rank, bool direct, Time now);

  Outbox& outbox_;
  const Timing& timing_;
  SharedMessage start_;
  Topology topology_;
  Time cutoff_;
  Time next_beat_;
  Time first_deadline_ = Time::max();
  std::map<int, Child> children_;
  std::vector<int> recipients_;
  Summary gathered_;
};

}  // namespace fabric_check
