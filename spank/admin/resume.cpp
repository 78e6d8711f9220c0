#include "core/policy/drains/resuming.hpp"
#include "core/policy/drains/weights.hpp"
#include "core/policy/records/comment.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/hooks/slurm_controller.hpp"
#include "spank/slurm/nodes.hpp"

namespace fabric_check {
namespace {

Hosts drained_by_us(const Arguments& arguments, const ClusterView& cluster) {
  Hosts chosen = arguments.all ? Hosts{} : named_nodes(arguments, cluster);
  std::erase_if(chosen, [&](const std::string& name) {
    const bool ours = cluster.find(name)->drained_by_us();
    if (!ours) complain(name + " is left as it is: fabric-check did not drain it");
    return !ours;
  });
  for (const PoolNode& node : cluster.pool()) {
    if (arguments.all && node.drained_by_us()) chosen.push_back(node.name);
  }
  return chosen;
}

// Leaves those that pass, and gives the status for the rest.
Exit keep_those_that_pass(const Arguments& arguments, const Config& config, const ClusterView& cluster, Hosts& chosen) {
  const TestResults results = run_node_tests(arguments, config, cluster, chosen);
  Grouped<Finding> findings = results.verdict.findings;
  std::erase_if(findings, [](const Group<Finding>& group) { return group.value.severity == Severity::note; });
  print_lines(finding_lines(findings, results.hosts, terminal_style()));
  Hosts staying;
  chosen.clear();
  for (std::size_t index = 0; index < results.hosts.size(); ++index)
    (results.passed(index) ? chosen : staying).push_back(results.hosts[index]);
  if (!staying.empty()) complain("left drained: " + fold_hosts(staying));
  return exit_for(results.verdict);
}

Result<> resume_by_name(const Arguments& arguments, const Config& config, const std::string& name) {
  // A test takes long enough for an administrator to give the node another reason.
  const Result<PoolNode> node = load_node(name);
  if (!node) return tl::unexpected(node.error());
  if (!node->drained_by_us()) return {};
  if (const auto objection = objection_to_resume(*node))
    return tl::unexpected(name + " is left as it is: " + *objection);
  return resume_and_notify(*node, *slurm_controller({.config = config})).and_then([&] {
    log_decision("resumed " + name + (arguments.verify ? " after a test" : " on request"));
    // The node takes this mark back only at its next check, and would count against the budget until then.
    Comment comment = Comment::parse(node->comment);
    const bool had_mark =
        std::erase_if(comment.marks, [](const Mark& mark) { return mark.kind == marks::drained; }) > 0;
    return had_mark ? set_node_comment(name, comment.text()) : Result<>{};
  });
}

// A node that is still sick raises its own again at its next health check, unless the site has ended those.
bool give_weights_back(const ClusterView& cluster) {
  bool all_given = true;
  for (const PoolNode& node : cluster.pool()) {
    const Result<> given = why_last(node.weight) ? set_node_weight(node.name, site_weight(node.weight)) : Result<>{};
    if (!given) complain(given.error());
    all_given = all_given && given;
  }
  return all_given;
}

}  // namespace

Exit run_resume(const Arguments& arguments) {
  if (arguments.all == !arguments.operands.empty())
    throw std::runtime_error("resume takes either a host list or --all");
  if (arguments.verify) require_root("resume --verify", "Slurm lets nobody else reach a node outside a job");
  const Config config = begin_session(arguments, arguments.verify ? BadSettings::fail : BadSettings::pass_over);
  const ClusterView cluster = load_cluster(config);
  Hosts chosen = drained_by_us(arguments, cluster);
  if (arguments.all && chosen.empty()) complain("fabric-check has drained no node");
  Exit status =
      arguments.verify && !chosen.empty() ? keep_those_that_pass(arguments, config, cluster, chosen) : Exit::usable;
  for (const std::string& name : chosen) {
    if (const Result<> resumed = resume_by_name(arguments, config, name); !resumed) {
      complain(resumed.error());
      status = Exit::failed;
    }
  }
  return arguments.all && !arguments.verify && !give_weights_back(cluster) ? Exit::failed : status;
}

}  // namespace fabric_check
