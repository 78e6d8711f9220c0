// What one node of a step makes of a result: the prolog's, its script's, or that of its own rounds.
#pragma once

#include "core/model/config.hpp"
#include "core/step/step_orders.hpp"

namespace fabric_check {

// If nobody decided, the first node speaks, or the second in place of a silent first.
bool speaks_for(const Verdict& verdict, int rank);

// Root's refusal stands whatever the job's environment holds, unless the site allows a waiver.
bool stops_the_step(const Verdict& prologs, const Result<Config>& config, const Result<Options>& options);

// Whether the user has set no variable that is judged.
bool has_no_transport_variable(const Environment& job);

// How a step on this node differs from the job that a stored result was made for.
struct StepDifferences {
  bool has_variables = false;
  bool has_settings_files = false;
  bool lacks_port = false;  // The job was not given one that the prolog found usable.
  bool is_script = false;
};

struct Resettled {
  PlacedResult placed;
  bool tells_own_changes = false;  // The step's first node cannot know of them.
};

// The stored result with `own`, this node's fresh settlement, and with only those of other nodes that still hold.
Resettled resettled_by_step(PlacedResult placed, const Settlement& own, const Hosts& step_hosts,
                            const StepDifferences& step);

// For a verdict that was reached without this task's limit, which is much the same on all nodes.
PlacedResult with_memlock_repair(PlacedResult placed, const Memlock& memlock);

// With what was found earlier, and in the task's image, under the site's policy.
PlacedResult concluded(PlacedResult placed, const std::optional<PlacedResult>& earlier,
                       const std::vector<Finding>& of_image, const Options& options, const Policy& policy);

}  // namespace fabric_check
