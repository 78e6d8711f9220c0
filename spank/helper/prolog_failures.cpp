#include "spank/helper/prolog_failures.hpp"

#include <fmt/core.h>

#include <thread>

#include "core/base/system/clock.hpp"
#include "core/base/text.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/nodes.hpp"

namespace fabric_check {
namespace {

// "srun: error: Task launch for StepId=1.2 failed on node n1: Job prolog failed"
Hosts nodes_with_failed_prolog(std::string_view srun_errors) {
  constexpr std::string_view before = " failed on node ";
  constexpr std::string_view after = ": Job prolog failed";
  Hosts nodes;
  for (std::string_view line : split(srun_errors, '\n')) {
    const std::size_t start = line.find(before);
    if (start == std::string::npos || !line.ends_with(after)) continue;
    line.remove_suffix(after.size());
    nodes.emplace_back(line.substr(std::min(line.size(), start + before.size())));
  }
  std::ranges::sort(nodes, natural_less);
  return nodes;
}

// slurmd tells the controller only after it has answered srun.
Result<PoolNode> await_drain(const std::string& name, Time deadline) {
  constexpr std::chrono::milliseconds between_looks{100};
  Result<PoolNode> node = load_node(name);
  for (; node && !node->drained && Clock::now() < deadline; node = load_node(name))
    std::this_thread::sleep_for(between_looks);
  return node;
}

}  // namespace

Hosts undo_prolog_failures(std::string_view srun_errors, std::int64_t launched) {
  constexpr std::int64_t clock_difference = 2;
  const Time deadline = Clock::now() + std::chrono::seconds{10};
  Hosts nodes = nodes_with_failed_prolog(srun_errors);
  for (const std::string& name : nodes) {
    const Result<> lifted = await_drain(name, deadline).and_then([&](const PoolNode& node) {
      // A node that was drained before keeps its reason, and its time.
      const bool is_of_this_launch = node.reason == "Prolog error" && node.reason_time >= launched - clock_difference;
      return is_of_this_launch && !node.down ? resume_node(node) : Result<>{};
    });
    if (!lifted) complain(fmt::format("Slurm may have drained {} for its prolog: {}", name, lifted.error()));
  }
  return nodes;
}

std::string prolog_failure_text() {
  if (!site_has_own_prolog())
    return "fabric-check's prolog is missing there, so Slurm will drain the node at its next job";
  return fmt::format("the site's prolog fails outside a job; put this line before its own work: {}", prolog_guard_line);
}

}  // namespace fabric_check
