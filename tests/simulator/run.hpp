// One whole check: the real Participant on every node of a simulated cluster.
#pragma once

#include <optional>
#include <vector>

#include "core/decide/blame.hpp"
#include "tests/simulator/post.hpp"

namespace fabric_check::simulator {

struct NodeEnding {
  std::optional<Verdict> verdict;
  Duration answered{};  // When it had the verdict, from the start of the simulation.
  bool overdue = false;
  bool died = false;  // Or never ran.
};

struct Run {
  std::vector<NodeEnding> nodes;
  std::vector<Verdict> enacted;  // Even by a leader that then died.
  std::vector<Purpose> rounds;
  std::map<int, std::vector<Span>> looks;  // By leader: when each of its rounds could see anything.
  SchedulerState scheduler;
  std::map<int, std::vector<Duration>> echoes;       // By node: when its pings were answered.
  std::map<int, std::vector<Duration>> first_pings;  // By node: when it began to ping in each round.
  int messages = 0;

  [[nodiscard]] Duration last_answer() const;
  // Of the deciding node's rounds, each from when this node joined it.
  [[nodiscard]] int rounds_without_echo(int rank) const;
};

// A check that may drain acts as the prolog does, on a copy of the cluster's scheduler.
Run run_check(const Cluster& cluster, const Tap& tap = {});

// What the deciding node does with its verdict, from that time on and by that time.
using Enact = std::function<Verdict(int rank, const Verdict&, const std::vector<Round>&, Time now, Time by)>;
Run run_rounds(const Cluster& cluster, const Enact& enact);

}  // namespace fabric_check::simulator
