// All that the leading watcher knows of a job's run, and when that calls for a probe.
#pragma once

#include <map>

#include "core/base/host_list.hpp"
#include "core/base/system/clock.hpp"
#include "core/model/job/watched_port.hpp"
#include "core/model/verdict.hpp"
#include "core/watch/node_run.hpp"

namespace fabric_check {

// A probe has found that a node gets no echo: on the finding's port, or with none on any.
struct EchoLoss {
  int rank = 0;
  Finding finding;
  Time since;  // These are the starts of the first and the latest probe that found it,
  Time last_seen;
  std::optional<Time> ended;  // and of the one that did not.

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
  std::map<int, NodeRun> earlier;  // What a node's earlier watchers have seen.
  std::vector<EchoLoss> echo_losses;
  std::optional<Group<Finding>> at_switch;  // It explains those.
  std::map<int, std::string> leaves;        // By rank, as Slurm's topology has them. They are looked up for the answer.

  std::vector<PortOfNode> lost_before;    // The job's own check had found these lost.
  std::map<PortOfNode, Time> down_since;  // As it was first heard, for the links that are down.
  bool has_died = false;                  // Its script has failed, so that nothing is open any more.

  ProbeReasons reasons;
  ProbeReasons probed_for;
  int probes = 0;
  Time last_probe;

  // Null if the node has not spoken, or the port is not the job's.
  [[nodiscard]] const PortRun* port_of(int rank, const std::string& label) const;
};

Course with_report(Course course, int rank, const NodeRun& reported, Time now);

// These nodes have not replied to a call, so nothing is known to be open there.
Course without_watchers(Course course, const RankSet& ranks);

// A verdict that nobody decided tells nothing, and still counts as a probe.
Course with_probe(Course course, const Verdict& verdict, Time began);

// Time::max() while nothing calls for one.
Time next_probe(const Course& course);

bool has_open_echo_loss(const Course& course);

}  // namespace fabric_check
