#include "core/step/step_nodes.hpp"

#include <algorithm>

#include "core/base/environment.hpp"
#include "core/base/text.hpp"

namespace fabric_check {
namespace {

// A component of one node needs no fabric, and so prints nothing.
bool is_whole_component(const std::string& host, const Environment& job) {
  return std::any_of(job.begin(), job.end(), [&](const auto& variable) {
    return variable.first.starts_with("SLURM_JOB_NODELIST_") && variable.second == host;
  });
}

}  // namespace

Result<StepNodes> step_nodes(const StepRequest& request, const Environment& job) {
  auto all = expand_hosts(variable_in(job, request.script ? "SLURM_JOB_NODELIST" : "SLURM_STEP_NODELIST"));
  if (!all) return tl::unexpected(all.error());
  if (request.script || std::ssize(*all) == request.nodes) return StepNodes{std::move(*all)};

  // The variables count the nodes of all components, and the request those of this one.
  const int place = parse_integer<int>(variable_in(job, "SLURM_NODEID")).value_or(-1);
  if (place < request.rank || place - request.rank > std::ssize(*all) - request.nodes ||
      (*all)[place] != variable_in(job, "SLURMD_NODENAME")) {
    return tl::unexpected(std::string{"SLURM_STEP_NODELIST does not list this step's nodes"});
  }
  const auto first = all->begin() + (place - request.rank);
  const auto is_quiet = [&](const std::string& host) { return is_whole_component(host, job); };
  return StepNodes{{first, first + request.nodes}, true, !std::all_of(all->begin(), first, is_quiet)};
}

}  // namespace fabric_check
