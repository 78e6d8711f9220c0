// All that the leading watcher knows of a job's run, and when that calls for a probe.
#pragma once

#include <map>

#include "core/base/host_list.hpp"
#include "core/base/system/clock.hpp"
#include "core/model/job/watched_port.hpp"
#include "core/model/verdict.hpp"
#include "core/watch/node_run.hpp"

namespace fabric_check {

// A probe has found that a node gets no echo on the finding's port. If the finding names no port, no port gets an echo.
struct EchoLoss {
  int rank = 0;
  Finding finding;
  Time since;                               // The start of the first probe that found the loss.
  Time last_seen;                           // The start of the latest probe that found the loss.
  std::optional<Time> ended;                // The start of the first later probe that did not find the loss.
  std::optional<Group<Finding>> at_switch;  // The switch that was blamed when the loss was last seen.

  [[nodiscard]] Group<Finding> cause() const { return at_switch.value_or(Group<Finding>{finding, RankSet::of(rank)}); }
  [[nodiscard]] bool has_lasted() const { return !ended && last_seen - since >= lasting_loss; }
};

// How often nodes have reported each reason for a probe.
struct ProbeReasons {
  int suspicions = 0;
  int give_ups = 0;
  int lasting_links = 0;  // How often a link has been down for `lasting_loss`.
};

struct Course {
  Hosts hosts;
  std::map<int, NodeRun> nodes;    // By rank. A node says nothing until it has news, or is asked.
  std::map<int, NodeRun> earlier;  // What each node's earlier watchers have seen.
  std::vector<EchoLoss> echo_losses;
  // Each rank's leaf switch in Slurm's topology. The leaves are looked up only after several nodes have lost a link.
  std::map<int, std::string> leaves;

  std::vector<PortOfNode> lost_before;    // The ports that the job's own check had found lost.
  std::map<PortOfNode, Time> down_since;  // For each link that is down, when the leader first heard so.
  bool has_died = false;                  // The job's script has failed, so no device is open any more.

  ProbeReasons reasons;
  ProbeReasons probed_for;
  int probes = 0;
  Time last_probe;

  // Null if the node has not reported, or the port is not the job's.
  [[nodiscard]] const PortRun* port_of(int rank, const std::string& label) const;
};

Course with_report(Course course, int rank, const NodeRun& reported, Time now);

// These nodes have not replied to a call, so no device is known to be open on them.
Course without_watchers(Course course, const RankSet& ranks);

// A verdict that no node decided adds no facts, but still counts as a probe.
Course with_probe(Course course, const Verdict& verdict, Time began);

// When the next probe is due. Time::max() if no probe is needed.
Time next_probe(const Course& course);

bool has_open_echo_loss(const Course& course);

}  // namespace fabric_check
