// The look into an image that was mounted only after the step's check.
#include <unistd.h>

#include "core/base/text.hpp"
#include "core/checks/job/job.hpp"
#include "core/decide/site_policy.hpp"
#include "core/stacks/launchers.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/step/advice_given.hpp"
#include "spank/step/task_image.hpp"

namespace fabric_check {

// PID. That task has just started its program, in a container that a later plugin gave it.
Exit run_image_look(const StepRequest& request, const std::vector<std::string>& arguments) {
  const std::string task = "/proc/" + arguments.at(0);
  const Environment job = parse_environment(read_file(task + "/environ", max_environment_bytes).value_or(""));
  const std::string node = variable_in(job, "SLURMD_NODENAME");
  const Result<Config> site = site_config(request.config, node);
  if (!site || !site->warn_slow_path || (request.nodes == 1 && !request.script)) return Exit::usable;

  const std::string ports = variable_in(job, "FABRIC_CHECK_PORTS");
  const std::vector<std::string_view> usable = split(ports, ',');
  std::vector<Finding> lacks = image_findings(image_of_task(request, job).view.value(), {usable.begin(), usable.end()});
  // The image's mounts, and perhaps its files, go when the task ends, and would seem to have been missing.
  if (access((task + "/root").c_str(), F_OK) != 0) lacks.clear();
  Verdict verdict;
  for (const Finding& finding : lacks) add_to(verdict.findings, finding, RankSet::of(0));
  for (const Change& change : recorded_changes(job)) {
    const auto now = job.find(change.name);
    if (!change.routine && now != job.end() && change.value != now->second)
      add_to(verdict.findings, overridden_correction(change.name, printable(now->second, 100)), RankSet::of(0));
  }
  apply_policy(site->in_partition(variable_in(job, "SLURM_JOB_PARTITION")).policy, verdict);
  drop_advice_already_given({.request = request, .given = job}, verdict);
  for (const std::string& line : finding_lines(verdict.findings, {node}, {})) complain(line);
  return Exit::usable;
}

}  // namespace fabric_check
