// What the commands of the login node share.
#pragma once

#include "core/policy/testing/node_tests.hpp"
#include "core/report/text.hpp"
#include "spank/helper/commands.hpp"

namespace fabric_check {

// The controller could not be asked. It gives the exit status `unknown`.
struct Unanswered : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename Value>
Value answer_of(Result<Value> result) {
  if (!result) throw Unanswered(result.error());
  if constexpr (!std::is_void_v<Value>) return std::move(*result);
}

// A broken file must not keep anybody from undoing what fabric-check did.
enum class BadSettings { fail, pass_over };

// Reads the settings, and opens libslurm.
Config begin_session(const Arguments& arguments, BadSettings bad = BadSettings::fail);
void require_root(const char* command, const char* why);

ClusterView load_cluster(const Config& config);

// The operands, each once. An operand may also be the name of a partition. Throws if Slurm has no such node.
Hosts named_nodes(const Arguments& arguments, const ClusterView& cluster);
Hosts named_or_all_nodes(const Arguments& arguments, const ClusterView& cluster);

void clear_passed_switches(const Config& config, const ClusterView& cluster, const TestResults& results);

// One for each outcome, with its nodes.
Lines outcome_lines(const TestResults& results);

// With a progress bar on standard error, and the time of each check.
TestResults run_tests(const ClusterView& cluster, const Hosts& targets, NodeTests tests);
// The same for root, outside any job.
TestResults run_node_tests(const Arguments& arguments, const Config& config, const ClusterView& cluster,
                           const Hosts& targets);

}  // namespace fabric_check
