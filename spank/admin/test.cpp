#include <fmt/format.h>
#include <unistd.h>

#include "core/policy/testing/good_nodes.hpp"
#include "core/report/json.hpp"
#include "core/report/tables.hpp"
#include "spank/admin/session.hpp"
#include "spank/admin/share.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"

namespace fabric_check {
namespace {

Lines test_lines(const TestResults& results) {
  const Verdict& verdict = results.verdict;
  Lines lines = finding_lines(verdict.findings, results.hosts, terminal_style());
  if (!verdict.nodes.empty()) append(lines, port_table(verdict.nodes, results.hosts));
  append(lines, measured_table(verdict.measured, results.hosts));
  for (const TestedGroup& group : results.groups) append(lines, pair_matrices(group.verdict, group.hosts));
  append(lines, outcome_lines(results));
  return lines;
}

// That a node could not be tested is no warning about it.
bool has_warning(const TestResults& results) {
  const auto warns = [](const Finding& finding) {
    return !checks::check_incomplete.made(finding) && !checks::node_silent.made(finding);
  };
  return !ranks_where(without_notes(results.verdict.findings), warns).empty();
}

std::string exclusion_advice(const Hosts& avoided) {
  return "for the next submission: --exclude=" + shell_word(fold_hosts(avoided));
}

Exit print_good_nodes(const TestResults& results, std::size_t wanted, Outcome worst) {
  const Grouped<Finding> findings = without_notes(results.verdict.findings);
  for (const std::string& line : finding_lines(findings, results.hosts, {.verbose = true}))
    write_all(STDERR_FILENO, std::string{message_prefix} + line + "\n");
  const Hosts good = nodes_that_pass_together(results, wanted, worst);
  if (good.size() < wanted) {
    complain(
        fmt::format("{} nodes are wanted, and only {} of {} pass together", wanted, good.size(), results.hosts.size()));
    return Exit::failed;
  }
  print_lines({fold_hosts(good)});
  return Exit::usable;
}

Exit print_results(const TestResults& results, const Arguments& arguments) {
  if (arguments.good > 0)
    return print_good_nodes(results, arguments.good, arguments.strict ? Outcome::ok : Outcome::warning);
  print_lines(arguments.json ? Lines{test_json(results, seconds_since_epoch())} : test_lines(results));
  return arguments.strict && has_warning(results) ? Exit::failed : exit_for(results.verdict);
}

FinishedTest test_outside_jobs(const Arguments& arguments) {
  const Config config = begin_session(arguments);
  const ClusterView cluster = load_cluster(config);
  FinishedTest test{run_node_tests(arguments, config, cluster, named_nodes(arguments, cluster)), without_allocation()};
  for (std::size_t index = 0; index < test.results.hosts.size(); ++index) {
    const PoolNode& node = *cluster.find(test.results.hosts[index]);
    if (test.results.passed(index) && (node.drained || node.down))
      (node.drained_by_us() ? test.drained : test.held_out).push_back(node.name);
  }
  return test;
}

void remind_of_nodes_out_of_service(const FinishedTest& test) {
  if (!test.drained.empty())
    complain("still drained, though the test passes; to undo that now: fabric-check resume " +
             shell_word(fold_hosts(test.drained)));
  if (!test.held_out.empty())
    complain(fmt::format("out of service in Slurm, but not by fabric-check: {}; 'sinfo -R' says why",
                         fold_hosts(test.held_out)));
}

}  // namespace

Exit run_test(const Arguments& arguments) {
  const bool is_outside_jobs = getuid() == 0 && (!arguments.operands.empty() || !arguments.partition.empty());
  // Under `srun fabric-check test` the first task tests for all.
  const bool is_later_task = parse_integer<int>(own_variable("SLURM_PROCID")).value_or(0) > 0;
  if (is_later_task && !is_outside_jobs && arguments.job.empty() && arguments.good == 0) return Exit::usable;

  const FinishedTest test = is_outside_jobs ? test_outside_jobs(arguments) : test_in_job(arguments);
  const Exit status = print_results(test.results, arguments);
  const Hosts avoided = nodes_to_avoid(test.results);
  if (!is_outside_jobs && !avoided.empty() && !arguments.json && arguments.good == 0)
    print_lines({std::string{message_prefix} + exclusion_advice(avoided)});
  std::fflush(stdout);
  remind_of_nodes_out_of_service(test);
  if (!arguments.share.empty()) share_test(test, arguments.share);
  return status;
}

}  // namespace fabric_check
