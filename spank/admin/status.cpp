// `fabric-check status`.
#include <sys/stat.h>

#include "core/base/moment.hpp"
#include "core/report/status/status_json.hpp"
#include "core/report/status/status_page.hpp"
#include "core/report/status/status_rows.hpp"
#include "spank/admin/gathering.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/finding_manual.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/nodes.hpp"
#include "spank/slurm/partitions.hpp"
#include "spank/slurm/switches.hpp"

namespace fabric_check {
namespace {

void write_page(const std::string& path, const ClusterStatus& status, const std::vector<PoolNode>& pool,
                const SwitchTree& tree) {
  // The file is replaced whole, which must not be done to /dev/stdout or the like.
  struct stat found {};
  if (lstat(path.c_str(), &found) == 0 && !S_ISREG(found.st_mode))
    throw std::runtime_error(path + ": not a regular file");
  const auto remedy_of = [](const std::string& code) {
    std::string remedy = manual_entry(code).remedy;
    std::erase(remedy, '`');
    return remedy;
  };
  or_throw(replace_file(path, status_page(status, pool, {cluster_name(), tree, remedy_of}), 0644));
}

std::optional<std::int64_t> start_of_period(const Arguments& arguments, std::int64_t now) {
  const std::optional<std::int64_t> since = parse_moment(arguments.since, now);
  if (!since && !arguments.since.empty())
    throw std::runtime_error("--since takes a time such as 12h, 7d, 2026-03-01 or 2026-03-01T14:05, not '" +
                             arguments.since + "'");
  return since;
}

SwitchTree switches_if_known() {
  const Result<SwitchTree> tree = load_switch_tree("");
  if (!tree) complain("going on without the switches: " + tree.error());
  return tree.value_or(SwitchTree{});
}

}  // namespace

Exit run_status(const Arguments& arguments) {
  const std::int64_t now = seconds_since_epoch();
  const std::optional<std::int64_t> since = start_of_period(arguments, now);
  const Config config = begin_session(arguments);
  std::vector<PoolNode> pool = answer_of(load_pool());
  const std::vector<JobRecord> jobs = answer_of(load_noted_jobs());
  const auto is_marked = [](const PoolNode& node) { return node.drained_by_us() || !node.marks().empty(); };
  const SwitchTree tree =
      !arguments.html.empty() || std::ranges::any_of(pool, is_marked) ? switches_if_known() : SwitchTree{};
  ClusterStatus status = cluster_status(pool, jobs, config, now, since, tree);

  if (!arguments.operands.empty()) {
    const Hosts named = named_nodes(arguments, {pool, answer_of(nodes_by_partition("", "")), {}});
    const std::set<std::string> names{named.begin(), named.end()};
    status = narrowed(std::move(status), names);
    std::erase_if(pool, [&](const PoolNode& node) { return !names.contains(node.name); });
  }
  if (!arguments.html.empty()) write_page(arguments.html, status, pool, tree);

  std::optional<Period> period;
  if (since) {
    PeriodSources sources = gather_period(pool, jobs, config, *since);
    sources.is_narrowed = !arguments.operands.empty();
    period = period_of(sources);
  }
  print_lines(arguments.json ? Lines{status_json(status, period)} : status_lines(status, period));
  return status.is_healthy() ? Exit::usable : Exit::failed;
}

}  // namespace fabric_check
