// simulate: the check's cost at scale, and its invariants under faults.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "tests/simulator/fleet/fleet.hpp"
#include "tests/simulator/fleet/other_sites.hpp"
#include "tests/simulator/invariants.hpp"
#include "tests/simulator/resolutions.hpp"
#include "tests/simulator/scale.hpp"
#include "tests/simulator/trees.hpp"
#include "tests/simulator/variations.hpp"

namespace fabric_check::simulator {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

bool print_costs(double message_ms) {
  fmt::print("Simulated: 8 isolated rails, cabled in shuffled order; {:g} ms for each delivery.\n", message_ms);
  fmt::print("Messages and bytes are the most that one node sent and received.\n");
  constexpr std::string_view row = "{:>6}  {:<14} {:<9} {:>8} {:>9} {:>8}\n";
  fmt::print(row, "NODES", "FABRIC", "VERDICT", "TIME", "MESSAGES", "BYTES");
  bool passed = true;
  for (const bool corrects : {false, true}) {
    for (const int nodes : {100, 1'000, 10'000}) {
      const Cost cost = cost_of_check(nodes, std::chrono::duration_cast<Duration>(Milliseconds{message_ms}), corrects);
      fmt::print(row, nodes, corrects ? "one dead rail" : "healthy", name_of(cost.outcome),
                 fmt::format("{:.0f} ms", Milliseconds{cost.time}.count()), cost.messages, cost.bytes);
      passed = passed && cost.outcome == (corrects ? Outcome::corrected : Outcome::ok);
    }
  }
  const TestCost test = cost_of_test(2'000, std::chrono::duration_cast<Duration>(Milliseconds{message_ms}));
  fmt::print("`test` in a job of 2,000 nodes: {} in {} steps and {:.0f} ms; srun takes {} bytes, and sends {}\n",
             name_of(test.outcome), test.steps, Milliseconds{test.time}.count(), test.bytes_in, test.bytes_out);
  return passed && test.outcome == Outcome::ok;
}

bool print_resolutions(std::uint64_t seed, int checks, int nodes) {
  constexpr double failing_share = 0.001;
  const ResolutionScore score = check_with_failing_resolutions(seed, checks, nodes, failing_share);
  fmt::print("{} checks of {} healthy nodes with two RoCE rails, on which 1 resolution in {:g} fails\n", checks, nodes,
             1 / failing_share);
  fmt::print("{} took a retest; {} gave unknown; {} lost a rail; {} lost the job\n", score.retested, score.unknown,
             score.lost_rails, score.lost_jobs);
  return score.lost_rails == 0 && score.lost_jobs == 0;
}

bool print_scores(std::uint64_t seed, int schedules) {
  const std::vector<Score> scores = check_schedules(seed, schedules);
  constexpr std::string_view row = "{:<36} {:>9} {:>7}\n";
  fmt::print(row, "INVARIANT", "HELD", "BROKEN");
  bool passed = true;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    fmt::print(row, invariants()[i].name, scores[i].held, scores[i].broken);
    for (const std::string& example : scores[i].examples) fmt::print("  {}\n", example);
    passed = passed && scores[i].broken == 0;
  }
  return passed;
}

bool print_variations(std::uint64_t seed, int clusters) {
  constexpr int most_examples = 20;
  int with_faults = 0;
  int broken = 0;
  for (int i = 0; i < clusters; ++i) {
    const VariationResult result = check_variation(seed + i);
    with_faults += result.has_fault ? 1 : 0;
    if (!result.breach.empty() && ++broken <= most_examples) fmt::print("{}\n", result.breach);
  }
  fmt::print("{} clusters, {} with a fault; {} broken\n", clusters, with_faults, broken);
  return broken == 0;
}

bool print_trees(std::uint64_t seed, int trees) {
  constexpr std::size_t most_examples = 20;
  const TreeScore score = check_trees(seed, trees);
  for (std::size_t i = 0; i < std::min(score.examples.size(), most_examples); ++i)
    fmt::print("{}\n", score.examples[i]);
  fmt::print("{} trees: {} with dead nodes, {} with a failed switch that cuts the job\n", trees, score.dead_nodes,
             score.failed_switches);
  fmt::print("the job's pairs tell {} of those apart, and {} are named; a test names {} more\n", score.told_apart,
             score.named, score.named_by_a_test);
  fmt::print("healthy switches named: {}; trees with a healthy node drained: {}\n", score.healthy_switches_named,
             score.healthy_nodes_drained);
  return score.healthy_switches_named == 0 && score.healthy_nodes_drained == 0 &&
         100 * score.named >= 99 * score.told_apart;
}

bool print_months(std::uint64_t seed, int months, std::optional<int> nodes, bool log, const std::string& until_broken) {
  constexpr std::size_t most_examples = 5;
  FleetScore score;
  const auto is_awaited = [&](const auto& broken) {
    return !until_broken.empty() && broken.first.starts_with(until_broken);
  };
  for (int i = 0; i < months && std::ranges::none_of(score.breaches, is_awaited); ++i)
    run_month(stage_month(seed + i, nodes), score, log);
  fmt::print("{} cluster-months of up to {} nodes, {} node-months in all\n", score.months, score.most_nodes,
             score.node_months);
  fmt::print("{} starts of jobs, {} of them refused; {} jobs ran after a refusal; {} health checks; {} tests\n",
             score.jobs, score.refusals, score.restarted_jobs, score.health_checks, score.tests);
  fmt::print(
      "drains: {} for the node's own fault, {} that name the true cause too, {} for a switch with no topology; {} "
      "resumes\n",
      score.own_drains, score.named_drains, score.blind_drains, score.resumes);
  const bool passed = score.breaches.empty();
  for (const std::string& promise : fleet_promises()) {
    const std::vector<std::string>& breaches = score.breaches[promise];
    fmt::print("{}: {} broken\n", promise, breaches.size());
    for (std::size_t i = 0; i < std::min(breaches.size(), most_examples); ++i) fmt::print("  {}\n", breaches[i]);
  }
  return passed;
}

bool print_losses(std::uint64_t seed, int months, int nodes) {
  FleetScore ours;
  FleetScore moving;
  Losses unchecked;
  Losses by_port_state;
  for (int i = 0; i < months; ++i) {
    Staging staging = stage_usual_month(seed + i, nodes);
    run_month(staging, ours);
    run_other_month(staging, OtherSite::no_check, unchecked);
    run_other_month(staging, OtherSite::port_state, by_port_state);
    staging.config.on_fault = OnFault::requeue;
    run_month(staging, moving);
  }
  fmt::print("Simulated: node-hours lost to fabric faults, of {} in {} months of {} nodes\n",
             months * nodes * (month / hour), months, nodes);
  fmt::print("{:<14} {:>8} {:>12} {:>8} {:>8} {:>8} {:>8} {:>8} {:>12}\n", "SITE", "STARTS", "INTERRUPTED", "SLOW",
             "IDLE", "WAITS", "CHECKS", "TOTAL", "FAILED JOBS");
  for (const auto& [site, lost] : {std::pair{"no check", unchecked},
                                   {"port state", by_port_state},
                                   {"tell", ours.losses},
                                   {"requeue", moving.losses}}) {
    fmt::print("{:<14} {:>8.0f} {:>12.0f} {:>8.0f} {:>8.0f} {:>8.0f} {:>8.0f} {:>8.0f} {:>12}\n", site,
               lost.failed_starts, lost.interruptions, lost.slow_jobs, lost.idle_nodes, lost.needless_waits,
               lost.checks, lost.total(), lost.failed_jobs);
  }
  ours.breaches.merge(moving.breaches);
  for (const auto& [promise, breaches] : ours.breaches)
    fmt::print("{}: {} broken: {}\n", promise, breaches.size(), breaches.front());
  return ours.breaches.empty() && ours.losses.total() <= std::min(unchecked.total(), by_port_state.total());
}

}  // namespace
}  // namespace fabric_check::simulator

int main(int argc, char** argv) {
  CLI::App app{"Runs fabric-check's protocol and decisions on simulated nodes."};
  app.require_subcommand(1);
  double message_ms = 2;
  CLI::App* scale = app.add_subcommand("scale", "The cost of a check on 100, 1,000 and 10,000 nodes");
  scale->add_option("--message-ms", message_ms, "What one delivery costs its receiver")->check(CLI::Range(0.0, 1000.0));
  int schedules = 1000;
  std::uint64_t seed = 1;
  CLI::App* faults = app.add_subcommand("faults", "Checks the invariants on seeded schedules of faults");
  faults->add_option("--schedules", schedules, "How many")->check(CLI::PositiveNumber);
  faults->add_option("--seed", seed, "The first schedule's; each further one takes the next number");
  CLI::App* shapes =
      app.add_subcommand("shapes", "Checks that other ports, names and orders of nodes change no verdict");
  shapes->add_option("--clusters", schedules, "How many")->check(CLI::PositiveNumber);
  shapes->add_option("--seed", seed, "The first cluster's; each further one takes the next number");
  CLI::App* trees = app.add_subcommand("trees", "Checks which switch is named for a failure in a tree");
  trees->add_option("--trees", schedules, "How many")->check(CLI::PositiveNumber);
  trees->add_option("--seed", seed, "The first tree's; each further one takes the next number");
  CLI::App* fleet = app.add_subcommand("fleet", "Runs the prolog, the health check and tests over months of faults");
  fleet->add_option("--months", schedules, "How many, each on a cluster of its own")->check(CLI::PositiveNumber);
  fleet->add_option("--seed", seed, "The first month's; each further one takes the next number");
  std::optional<int> nodes;
  fleet->add_option("--nodes", nodes, "The size of every cluster; by default each seed picks one")
      ->check(CLI::Range(8, 2000));
  CLI::App* resolutions = app.add_subcommand("resolutions", "Checks healthy RoCE nodes whose ARP sometimes fails");
  resolutions->add_option("--checks", schedules, "How many")->check(CLI::PositiveNumber);
  resolutions->add_option("--seed", seed, "The first check's; each further one takes the next number");
  resolutions->add_option("--nodes", nodes, "The size of the job; by default 2,000")->check(CLI::Range(2, 10000));
  bool log = false;
  fleet->add_flag("--log", log, "Print what the nodes log");
  std::string until_broken;
  fleet->add_option("--until-broken", until_broken, "Stop after a month that breaks the promise that begins so");
  CLI::App* losses = app.add_subcommand("losses", "Compares the node-hours that four sites lose to the same faults");
  losses->add_option("--months", schedules, "How many, each on a cluster of its own")->check(CLI::PositiveNumber);
  losses->add_option("--seed", seed, "The first month's; each further one takes the next number");
  losses->add_option("--nodes", nodes, "The size of every cluster; by default 64")->check(CLI::Range(8, 2000));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  using namespace fabric_check::simulator;
  if (fleet->parsed()) return print_months(seed, schedules, nodes, log, until_broken) ? 0 : 1;
  if (losses->parsed()) return print_losses(seed, schedules, nodes.value_or(64)) ? 0 : 1;
  if (resolutions->parsed()) return print_resolutions(seed, schedules, nodes.value_or(2000)) ? 0 : 1;
  if (trees->parsed()) return print_trees(seed, schedules) ? 0 : 1;
  if (shapes->parsed()) return print_variations(seed, schedules) ? 0 : 1;
  return (scale->parsed() ? print_costs(message_ms) : print_scores(seed, schedules)) ? 0 : 1;
}
