#include "spank/admin/job_test.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "core/base/system/process.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds squeue_patience{30};

struct RunningJob {
  std::string id;
  Hosts hosts;
  std::string partition;
  std::string uid = std::to_string(getuid());
  std::string gid;
};

std::string salloc_line(const Arguments& arguments) {
  std::string line = "salloc";
  if (!arguments.partition.empty()) line += " --partition=" + shell_word(arguments.partition);
  line += arguments.operands.empty() ? " -N3" : " --nodelist=" + shell_word(join(arguments.operands, ","));
  return line + " " + shell_word(own_executable()) + " test";
}

RunningJob own_job(const Arguments& arguments) {
  const std::string id = own_variable("SLURM_JOB_ID");
  if (id.empty() || !arguments.partition.empty()) {
    throw std::runtime_error(getuid() == 0 ? "test takes a host list, --partition or --job, unless it runs in a job"
                                           : "only root can run 'test' outside a job; run: " + salloc_line(arguments));
  }
  // A heterogeneous job has this number for its first component.
  const std::string first_component = own_variable("SLURM_JOB_NODELIST_HET_GROUP_0");
  const std::string list = first_component.empty() ? own_variable("SLURM_JOB_NODELIST") : first_component;
  if (list.empty()) throw std::runtime_error("SLURM_JOB_NODELIST is not set; run: fabric-check test --job " + id);
  return {id, or_throw(expand_hosts(list)), own_variable("SLURM_JOB_PARTITION")};
}

// Unlike libslurm, squeue is the same on every release.
RunningJob job_named(const std::string& name) {
  if (name.find_first_not_of("0123456789_+") != std::string::npos)
    throw std::runtime_error("--job takes a job's number, and not '" + name + "'");
  const ProgramOutput output = run_slurm_program(
      {"squeue", "--noheader", "--jobs=" + name, "--format=%A %T %U %G %P %N"}, Clock::now() + squeue_patience);
  if (!output.ended && output.errors.find("Invalid job id") == std::string::npos)
    throw Unanswered("squeue " + output.ended.error() + ": " + printable(trim(output.errors), 300));
  const std::vector<std::string_view> lines = split(output.text, '\n');
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> words = split(line, ' ');
    const std::vector<std::string> fields{words.begin(), words.end()};
    if (fields.size() < 5 || (lines.size() > 1 && fields[0] != name)) continue;
    if (fields[1] != "RUNNING")
      throw std::runtime_error("job " + name + " is " + lower_case(fields[1]) + ", and not running");
    return {fields[0], or_throw(expand_hosts(fields.back())), fields[4], fields[2], fields[3]};
  }
  throw std::runtime_error("there is no running job " + name);
}

Hosts targets_in(const RunningJob& job, const Arguments& arguments) {
  if (arguments.operands.empty()) return job.hosts;
  const Hosts named = or_throw(expand_hosts(join(arguments.operands, ",")));
  for (const std::string& name : named) {
    if (!contains(job.hosts, name))
      throw std::runtime_error(
          fmt::format("{} is not a node of job {}; run: {}", name, job.id, salloc_line(arguments)));
  }
  Hosts targets = job.hosts;
  std::erase_if(targets, [&](const std::string& host) { return !contains(named, host); });
  return targets;
}

// Root's own tasks can record what they find. But Slurm runs the site's prolog for them, which may reset a job's GPUs.
bool may_go_as_root(const Config& config) {
  return config.auto_test.value_or(!site_has_own_prolog()) && open_slurm_or_explain();
}

}  // namespace

FinishedTest test_in_job(const Arguments& arguments) {
  const RunningJob job = arguments.job.empty() ? own_job(arguments) : job_named(arguments.job);
  const bool is_own = job.uid == std::to_string(getuid());
  if (!is_own && getuid() != 0)
    throw std::runtime_error("job " + job.id + " is another user's: only its owner or root can test it");
  const Config config = or_throw(site_config(arguments.config, own_node_name()));
  const TestRequest request{arguments.config, config.timeout, arguments.options.full};

  SrunLine srun = is_own ? step_of_job(job.id) : without_allocation();
  const auto go_as_owner = [&] {
    complain("root cannot reach these nodes beside the job, so the test runs as its owner, and is not recorded");
    srun = step_as_owner(job.id, job.uid, job.gid);
  };
  bool as_root = !is_own && may_go_as_root(config);
  if (!is_own && !as_root) go_as_owner();
  const auto check = [&](const Hosts& hosts) {
    if (as_root) {
      Verdict verdict = check_outside_jobs(hosts, request);
      if (!needs_a_job(verdict)) return verdict;
      as_root = false;
      go_as_owner();
    }
    return check_over_streams(srun, hosts, request);
  };
  TestResults results =
      run_tests(view_of_job(job.hosts, job.partition), targets_in(job, arguments),
                {.config = config, .most_at_once = most_tested_over_streams, .check = check, .job = job.id});
  if (as_root) clear_passed_switches(config, load_cluster(config), results);
  return {std::move(results), srun};
}

}  // namespace fabric_check
