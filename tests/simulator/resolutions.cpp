#include "tests/simulator/resolutions.hpp"

#include <algorithm>

#include "tests/simulator/run.hpp"

namespace fabric_check::simulator {

ResolutionScore check_with_failing_resolutions(std::uint64_t seed, int checks, int nodes, double failing_share) {
  constexpr int rails = 2;
  Cluster cluster = make_cluster(nodes, rails, Fabric::roce);
  cluster.remember_ports();
  cluster.failing_resolutions = failing_share;
  ResolutionScore score;
  for (int check = 0; check < checks; ++check) {
    cluster.seed = seed + check;
    const Run run = run_check(cluster);
    const Verdict& verdict = run.enacted.at(0);
    const auto is_short = [](const Settlement& node) { return std::ssize(node.usable) < rails; };
    score.retested += std::ranges::count(run.rounds, Purpose::retest) > 0 ? 1 : 0;
    score.unknown += verdict.outcome == Outcome::unknown ? 1 : 0;
    score.lost_jobs += verdict.outcome == Outcome::failed ? 1 : 0;
    score.lost_rails += verdict.verified() && !ranks_where(verdict.nodes, is_short).empty() ? 1 : 0;
  }
  return score;
}

}  // namespace fabric_check::simulator
