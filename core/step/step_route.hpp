// Chooses how a step is checked. If the step's nodes must meet, the facts behind the choice are the same on all nodes.
#pragma once

#include <optional>

#include "core/model/verdict.hpp"

namespace fabric_check {

struct RouteFacts {
  bool script = false;
  bool has_peers = false;  // The step has other nodes. For a script, the job has.
  bool has_option = false;
  bool typed = false;
  bool relay = false;
  std::optional<Outcome> stored;
  bool passed_on = false;  // The stored result came through the environment, so every node has it.
  bool fits = false;       // The stored result is for the fabric that this step wants.
  bool came_late = false;  // The stored result was reached without this node, so no other node waits for it.
  bool plain = false;      // The user has no settings that must be judged.
  bool alike = false;      // Every node would judge the user's settings in the same way as the first node.
};

enum class Route {
  alone,       // There is no other node to check.
  stored,      // Each node applies the stored result by itself.
  recall,      // The nodes meet to judge the user's settings against the stored result.
  probe,       // The nodes meet and check afresh.
  allocation,  // A script starts a step that does the recall or the probe.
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
