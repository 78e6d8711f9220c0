// Tests any number of nodes, using as few checks as will give each node a result of its own.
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
  Verdict verdict;                // All findings about the targets, and the most severe outcome.
  std::vector<TestedGroup> groups;
  bool got_no_adapter = false;  // The adapters are GRES, which Slurm gives only to jobs, so no test can run here.

  [[nodiscard]] bool passed(std::size_t target) const { return outcomes[target] < Outcome::unknown; }
};

struct NodeTests {
  Config config;
  std::size_t most_at_once = 0;
  // Runs one check of these nodes, without applying the site's policy.
  std::function<Verdict(const Hosts&)> check;
  std::function<void(std::size_t targets_done)> progress = [](std::size_t /*targets_done*/) {};
  bool before_resume = false;
  std::string job;        // The job that has these nodes, if any.
  bool is_sweep = false;  // A sweep does not report a node with no free partner, which is normal on a busy cluster.
};

// The targets must be distinct nodes of the cluster. A busy or absent target is not tested, and is `unknown`.
TestResults test_nodes(const ClusterView& cluster, const Hosts& targets, const NodeTests& tests);

// The nodes whose trouble keeps the other nodes of the same check from getting a result.
RankSet spoilers_in(const Verdict& verdict);

// The nodes of one job, as a cluster of their own.
ClusterView view_of_job(const Hosts& hosts, const std::string& partition);

// The value for `--gres`: the devices that all of these nodes have. It may be empty. A job must ask for them, because
// `--exclusive` alone gives it no GRES.
std::string common_gres(const ClusterView& cluster, const Hosts& hosts);

}  // namespace fabric_check
