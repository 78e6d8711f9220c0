// Which way the job's data has gone on its first node, once a step has ended there.
#include "core/step/afterwards.hpp"

#include <fcntl.h>
#include <grp.h>
#include <unistd.h>

#include "core/base/text.hpp"
#include "core/decide/site_policy.hpp"
#include "core/observe/sysfs/baseline_reader.hpp"
#include "core/observe/sysfs/inventory_reader.hpp"
#include "core/store/baseline_file.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/run_directory.hpp"
#include "spank/shared_node.hpp"

namespace fabric_check {
namespace {

// The kernel adds what a child read and wrote to its parent's count, once it has been waited for.
std::uint64_t bytes_of_ended_tasks(const std::string& step_daemon) {
  const std::string counts = read_file("/proc/" + step_daemon + "/io", 4096).value_or("");
  std::uint64_t bytes = 0;
  for (const std::string_view line : split(counts, '\n')) {
    if (line.starts_with("rchar: ") || line.starts_with("wchar: "))
      bytes += parse_integer<std::uint64_t>(line.substr(line.find(' ') + 1)).value_or(0);
  }
  return counts.empty() ? UINT64_MAX / 2 : bytes;
}

void become_user(const std::string& uid_text, const std::string& gid_text) {
  const auto uid = parse_integer<uid_t>(uid_text);
  const auto gid = parse_integer<gid_t>(gid_text);
  if (!uid || !gid || setgroups(0, nullptr) != 0 || setgid(*gid) != 0 || setuid(*uid) != 0)
    throw std::runtime_error("cannot become the job's user");
}

// Steps of one job may end together.
bool is_first_to_tell(std::uint32_t job) {
  return static_cast<bool>(
      Fd{open((job_directory(job) + "/told").c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)});
}

}  // namespace

// UID GID PID NAME=VALUE... It starts as root, and reads nothing of the user's until it is that user.
Exit run_afterwards(const StepRequest& request, const std::vector<std::string>& arguments) {
  if (arguments.size() < 3) throw std::runtime_error("the plugin and the helper are of different versions");
  if (shares_node(request)) return Exit::usable;
  const StepEnd end{.file_bytes = bytes_of_ended_tasks(arguments[2]),
                    .environment = parse_environment(
                        join({arguments.begin() + 3, arguments.end()}, std::string_view{"\0", 1}) + '\0')};
  become_user(arguments[0], arguments[1]);
  const std::string node = variable_in(end.environment, "SLURMD_NODENAME");
  const Config config =
      or_throw(site_config(request.config, node)).in_partition(variable_in(end.environment, "SLURM_JOB_PARTITION"));
  if (config.mode == Mode::off || parse_options(request.items.value_or("")).value_or(Options{}).off)
    return Exit::usable;
  if (!config.warn_slow_path) return Exit::usable;

  const Baseline start =
      or_throw(read_baseline_file(baseline_path(request.job)).or_else([&](const std::string& /*error*/) {
        return read_baseline_file(request.baseline_file());
      }));
  const Inventory inventory = or_throw(read_inventory("", {}, nullptr, Partitions::up_to_own));
  // A port that could not be read is not one that is gone.
  if (!inventory.unread.empty()) return Exit::unknown;
  const std::optional<Finding> finding =
      judge_traffic(start, read_baseline("", inventory, start.fabric, start.ports, seconds_since_epoch()), end);
  if (!finding || !is_first_to_tell(request.job)) return Exit::usable;
  Verdict verdict{.findings = {{*finding, RankSet::of(0)}}};
  apply_policy(config.policy, verdict);
  print_lines(finding_lines(verdict.findings, {node}, {}));
  return Exit::usable;
}

}  // namespace fabric_check
