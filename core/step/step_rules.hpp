// What one node of a step makes of a result: the prolog's, its script's, or that of its own rounds.
#pragma once

#include "core/model/config.hpp"
#include "core/step/step_orders.hpp"

namespace fabric_check {

// Whether this node prints the verdict. The deciding node does. If no node decided, the first node prints, or the
// second node if the first is silent.
bool speaks_for(const Verdict& verdict, int rank);

// Root's refusal stands whatever the job's environment holds, unless the site allows a waiver.
bool stops_the_step(const Verdict& prologs, const Result<Config>& config, const Result<Options>& options);

// Whether the user has set no variable that is judged.
bool has_no_transport_variable(const Environment& job);

// How a step on this node differs from the job that a stored result was made for.
struct StepDifferences {
  bool has_variables = false;
  bool has_settings_files = false;
  bool lacks_port = false;  // The job was not given a port that the prolog found usable.
  bool is_script = false;
};

struct Resettled {
  PlacedResult placed;
  bool tells_own_changes = false;  // This node prints its own changes, because the first node cannot know them.
};

// Puts `own`, this node's new settlement, into the stored result. Drops other settlements that no longer apply.
Resettled resettled_by_step(PlacedResult placed, const Settlement& own, const Hosts& step_hosts,
                            const StepDifferences& step);

// Adds the memlock repair to a verdict that was reached without this task's limit. The limit is about the same on all
// nodes.
PlacedResult with_memlock_repair(PlacedResult placed, const Memlock& memlock);

// Adds the earlier findings and the findings on the task's image, and then applies the site's policy.
PlacedResult concluded(PlacedResult placed, const std::optional<PlacedResult>& earlier,
                       const std::vector<Finding>& of_image, const Options& options, const Policy& policy);

}  // namespace fabric_check
