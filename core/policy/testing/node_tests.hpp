// Tests any number of nodes, in as few checks as give each of them a result of its own.
#pragma once

#include <functional>

#include "core/policy/testing/partners.hpp"

namespace fabric_check {

struct TestedGroup {
  Hosts hosts;
  Verdict verdict;
  double seconds = 0;
};

struct TestResults {
  Hosts hosts;                    // The targets.
  std::vector<Outcome> outcomes;  // By target. A lost rail is a warning, unless the site would drain the node for it.
  Verdict verdict;                // All that was found about them, and the gravest outcome.
  std::vector<TestedGroup> groups;
  bool got_no_adapter = false;  // The adapters are resources of jobs, so no test can be run on these nodes.

  [[nodiscard]] bool passed(std::size_t target) const { return outcomes[target] < Outcome::unknown; }
};

struct NodeTests {
  Config config;
  std::size_t most_at_once = 0;
  // One check of these nodes, under no policy.
  std::function<Verdict(const Hosts&)> check;
  std::function<void(std::size_t targets_done)> progress = [](std::size_t /*targets_done*/) {};
  bool before_resume = false;
  std::string job;        // The one whose nodes these are, if any.
  bool is_sweep = false;  // On a busy cluster, a node with no free partner is nothing to report.
};

// The targets must be distinct nodes of the cluster. One that is busy or absent is left alone, and `unknown`.
TestResults test_nodes(const ClusterView& cluster, const Hosts& targets, const NodeTests& tests);

// The nodes of one job, as a cluster of their own.
ClusterView view_of_job(const Hosts& hosts, const std::string& partition);

// For `--gres`: all that each of these nodes has, since `--exclusive` alone gives a job none. It may be empty.
std::string common_gres(const ClusterView& cluster, const Hosts& hosts);

// The targets that failed, have lost a rail, or did not answer. With nothing to correct it, a job may hang on any of
// them.
Hosts nodes_to_avoid(const TestResults& results);

// Up to that many targets that passed with all of their rails, in checks that have nodes in common. Those with no
// warning are taken first, and none whose outcome is graver than `worst`.
Hosts nodes_that_pass_together(const TestResults& results, std::size_t wanted, Outcome worst = Outcome::warning);

}  // namespace fabric_check
