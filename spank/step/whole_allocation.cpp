#include "spank/step/whole_allocation.hpp"

#include <thread>

#include "core/base/system/lock.hpp"
#include "spank/step/relay.hpp"

namespace fabric_check {
namespace {

std::string allocation_path(std::uint32_t job) { return job_directory(job) + "/allocation"; }
std::string allocation_lock_path(std::uint32_t job) { return allocation_path(job) + ".lock"; }

}  // namespace

Result<Fd> announce_allocation_check(std::uint32_t job) {
  return lock_file(allocation_lock_path(job), Clock::now() + std::chrono::milliseconds{100});
}

void keep_allocation_result(const StoredResult& result) {
  std::ignore = replace_file(allocation_path(result.job), encode_result(result), 0600);
}

std::optional<PlacedResult> result_of_allocation(const StepFacts& step, const std::string& node, Time deadline) {
  const std::uint32_t job = step.request.job;
  const Hosts hosts = expand_hosts(variable_in(step.given, "SLURM_JOB_NODELIST")).value_or(Hosts{});
  if (!step.request.items || hosts.size() < 2) return std::nullopt;
  const auto kept = [&] {
    return PlacedResult::from(read_file(allocation_path(job), max_result_bytes).and_then(decode_result), job, node);
  };
  if (auto placed = kept()) return placed;

  // Such steps often start on all nodes at once, and one check will do for them.
  constexpr std::chrono::milliseconds head_start{300};
  if (node != hosts.front()) std::this_thread::sleep_for(head_start);
  std::ignore = lock_file(allocation_lock_path(job), deadline);
  if (auto placed = kept()) return placed;

  Environment environment = step.original;
  environment[one_node_relay_variable] = "1";
  std::ignore = check_allocation(environment, *step.request.items + ",", static_cast<int>(hosts.size()), deadline);
  return kept();
}

}  // namespace fabric_check
