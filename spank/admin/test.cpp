#include <fmt/format.h>

#include "core/report/json.hpp"
#include "core/report/tables.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/helper/terminal.hpp"

namespace fabric_check {
namespace {

Lines test_lines(const TestResults& results) {
  const Verdict& verdict = results.verdict;
  Lines lines = verdict.nodes.empty() ? Lines{} : port_table(verdict.nodes, results.hosts);
  for (const TestedGroup& group : results.groups) append(lines, pair_matrices(group.verdict.figures, group.hosts));
  append(lines, finding_lines(verdict.findings, results.hosts, terminal_style()));
  std::map<Outcome, Hosts> by_outcome;
  for (std::size_t index = 0; index < results.hosts.size(); ++index)
    by_outcome[results.outcomes[index]].push_back(results.hosts[index]);
  for (const auto& [outcome, hosts] : by_outcome)
    lines.push_back(fmt::format("{}{}: {}", message_prefix, name_of(outcome), fold_hosts(hosts)));
  return lines;
}

}  // namespace

Exit run_test(const Arguments& arguments) {
  if (arguments.operands.empty() && arguments.partition.empty())
    throw std::runtime_error("test takes a host list or --partition");
  require_root("test", "Slurm lets nobody else reach a node outside a job");
  const Config config = begin_session(arguments);
  const ClusterView cluster = load_cluster(config);
  const TestResults results = run_node_tests(arguments, config, cluster, named_nodes(arguments, cluster));
  print_lines(arguments.json ? Lines{test_json(results)} : test_lines(results));
  return exit_for(results.verdict);
}

}  // namespace fabric_check
