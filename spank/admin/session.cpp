#include "spank/admin/session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "core/base/text.hpp"
#include "core/duties/returning.hpp"
#include "core/policy/drains/switch_review.hpp"
#include "core/policy/records/comment.hpp"
#include "spank/admin/members.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/hooks/slurm_controller.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/nodes.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t most_tested_at_once = 61;
// With their partners, 15 rounds.
constexpr std::size_t most_measured_at_once = 13;

Hosts nodes_of_partition(const ClusterView& cluster, const std::string& name) {
  Hosts hosts;
  for (const PoolNode& node : cluster.pool()) {
    if (contains(cluster.partitions_of(node.name), name)) hosts.push_back(node.name);
  }
  return hosts;
}

class ProgressBar {
 public:
  explicit ProgressBar(std::size_t total) : total_(total) {
    if (on_terminal_) show(0);
  }

  void show(std::size_t done) {
    constexpr std::size_t width = 30;
    const std::size_t filled = width * done / total_;
    const std::string line =
        fmt::format("{}[{:#<{}}{:.<{}}] {} of {} nodes", message_prefix, "", filled, "", width - filled, done, total_);
    if (on_terminal_) {
      write_all(STDERR_FILENO, done == total_ ? "\r\x1b[K" : "\r" + line);
    } else if (done < total_ && filled > filled_) {
      write_all(STDERR_FILENO, line + "\n");
    }
    filled_ = filled;
  }

 private:
  std::size_t total_;
  std::size_t filled_ = 0;
  bool on_terminal_ = isatty(STDERR_FILENO) == 1 && own_variable("TERM") != "dumb";
};

// Slurm gives no job a drained node.
std::optional<std::string> partition_for_job(const ClusterView& cluster, const Hosts& hosts) {
  for (const std::string& partition : cluster.partitions_of(hosts.front())) {
    const auto is_offered = [&](const std::string& host) {
      return cluster.find(host)->in_service() && contains(cluster.partitions_of(host), partition);
    };
    if (std::ranges::all_of(hosts, is_offered)) return partition;
  }
  return std::nullopt;
}

Verdict check_idle_nodes(const ClusterView& cluster, const Hosts& hosts, const TestRequest& request) {
  Verdict verdict = check_reserved(hosts, request);
  const std::optional<std::string> partition = needs_a_job(verdict) ? partition_for_job(cluster, hosts) : std::nullopt;
  try {
    if (partition) return check_over_streams(in_own_job(*partition, common_gres(cluster, hosts)), hosts, request);
  } catch (const Unanswered& error) {
    complain(error.what());
  }
  return verdict;
}

}  // namespace

Config begin_session(const Arguments& arguments, BadSettings bad) {
  const Result<Config> config = site_config(arguments.config, own_node_name());
  if (!config && bad == BadSettings::fail) throw std::runtime_error(config.error());
  if (!config) complain("going on without the settings: " + config.error());
  answer_of(open_slurm_or_explain());
  return config.value_or(Config{});
}

void require_root(const char* command, const char* why) {
  if (getuid() != 0) throw std::runtime_error(fmt::format("only root can run '{}': {}", command, why));
}

ClusterView load_cluster(const Config& config) {
  return answer_of(view_cluster(*slurm_controller({.config = config})));
}

Hosts named_nodes(const Arguments& arguments, const ClusterView& cluster) {
  Hosts named = nodes_of_partition(cluster, arguments.partition);
  if (named.empty() && !arguments.partition.empty())
    throw std::runtime_error("Slurm has no partition " + arguments.partition + ", or it has no node");
  for (const std::string& name :
       arguments.operands.empty() ? Hosts{} : or_throw(expand_hosts(join(arguments.operands, ",")))) {
    const Hosts more = cluster.find(name) != nullptr ? Hosts{name} : nodes_of_partition(cluster, name);
    if (more.empty()) throw std::runtime_error(no_such_node(name));
    named.insert(named.end(), more.begin(), more.end());
  }
  std::set<std::string> seen;
  std::erase_if(named, [&](const std::string& name) { return !seen.insert(name).second; });
  return named;
}

Hosts named_or_all_nodes(const Arguments& arguments, const ClusterView& cluster) {
  if (!arguments.operands.empty() || !arguments.partition.empty()) return named_nodes(arguments, cluster);
  Hosts all;
  for (const PoolNode& node : cluster.pool()) all.push_back(node.name);
  return all;
}

// The nodes that saw a switch fail take its mark back by themselves, but they need not be the ones that were tested.
void clear_passed_switches(const Config& config, const ClusterView& cluster, const TestResults& results) {
  for (const PoolNode& node : cluster.pool()) {
    for (const Mark& suspect : marks_of_kind(node.marks(), marks::suspect)) {
      const auto clears = [&](const TestedGroup& group) { return clears_switch(suspect, group.verdict, group.hosts); };
      if (std::none_of(results.groups.begin(), results.groups.end(), clears)) continue;
      if (take_back_suspicion(suspect, *slurm_controller({.config = config})))
        complain("switch " + suspect.port + " is no longer suspect");
    }
  }
}

Lines outcome_lines(const TestResults& results) {
  std::map<Outcome, Hosts> by_outcome;
  for (std::size_t index = 0; index < results.hosts.size(); ++index)
    by_outcome[results.outcomes[index]].push_back(results.hosts[index]);
  Lines lines;
  for (const auto& [outcome, hosts] : by_outcome)
    lines.push_back(fmt::format("{}{}: {}", message_prefix, name_of(outcome), fold_hosts(hosts)));
  return lines;
}

TestResults run_tests(const ClusterView& cluster, const Hosts& targets, NodeTests tests) {
  ProgressBar bar{targets.size()};
  std::vector<double> seconds;
  tests.progress = [&](std::size_t done) { bar.show(done); };
  tests.check = [&seconds, check = tests.check](const Hosts& hosts) {
    const Time started = Clock::now();
    Verdict verdict = check(hosts);
    seconds.push_back(std::chrono::duration<double>{Clock::now() - started}.count());
    return verdict;
  };
  TestResults results = test_nodes(cluster, targets, tests);
  bar.show(targets.size());
  for (std::size_t index = 0; index < seconds.size(); ++index) results.groups[index].seconds = seconds[index];
  return results;
}

TestResults run_node_tests(const Arguments& arguments, const Config& config, const ClusterView& cluster,
                           const Hosts& targets) {
  const TestRequest request{arguments.config, config.timeout, arguments.options.full};
  release_nodes_on_interrupt();
  TestResults results =
      run_tests(cluster, targets,
                {.config = config,
                 .most_at_once = request.full ? most_measured_at_once : most_tested_at_once,
                 .check = [&](const Hosts& hosts) { return check_idle_nodes(cluster, hosts, request); },
                 .before_resume = arguments.verify});
  clear_passed_switches(config, cluster, results);
  return results;
}

}  // namespace fabric_check
