// Which way a step goes. Where its nodes must meet, the facts that decide it are the same on all of them.
#pragma once

#include <optional>

#include "core/model/verdict.hpp"

namespace fabric_check {

struct RouteFacts {
  bool script = false;
  bool has_peers = false;  // In the step; for a script, in its job.
  bool has_option = false;
  bool typed = false;
  bool relay = false;
  std::optional<Outcome> stored;
  bool passed_on = false;  // The stored result came through the environment, so every node has it.
  bool fits = false;       // It is for the fabric that this step wants.
  bool came_late = false;  // The stored result was reached without this node, so the others do not wait for it.
  bool plain = false;      // Nothing of the user's has to be judged.
  bool alike = false;      // What has to be, each node would judge as the first does.
};

enum class Route {
  alone,       // There is no other node to check.
  stored,      // Each node applies the stored result by itself.
  recall,      // The nodes meet to judge the user's settings against the stored result.
  probe,       // The nodes meet and check afresh.
  allocation,  // A script has a step do either of these two.
};

constexpr Route choose_route(const RouteFacts& step) {
  const bool usable = step.stored && step.fits;
  const bool verified = usable && *step.stored < Outcome::unknown;
  if (!step.has_peers) return usable ? Route::stored : Route::alone;
  if (step.script) return !usable || (verified && (!step.plain || step.passed_on)) ? Route::allocation : Route::stored;
  if (step.typed || !usable) return Route::probe;
  if (step.came_late && !step.has_option) return Route::stored;
  // With the option, a node that lacks the prolog's file would probe, so all must be there to meet it.
  const bool must_meet = step.relay || (step.has_option && !step.passed_on);
  if (verified) return must_meet || (!step.plain && !step.alike) ? Route::recall : Route::stored;
  return must_meet ? Route::probe : Route::stored;
}

}  // namespace fabric_check
