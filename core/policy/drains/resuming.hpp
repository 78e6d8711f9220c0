// Decides when a node that we drained comes back.
#pragma once

#include "core/model/history.hpp"
#include "core/model/verdict.hpp"
#include "core/policy/controller.hpp"

namespace fabric_check {

inline constexpr int passes_to_resume = 3;

// Whether the node's own check found nothing that the site would drain the node for. The check must be in the history
// already.
bool passes_own_check(const Verdict& verdict, const Profile& node, const History& history, const Policy& policy);

enum class ResumeStep { wait, test, resume };

// The history must have a drain, and must already count the latest health check.
ResumeStep next_resume_step(const History& history, const Config& config, std::int64_t now);

// Updates the drain after a test that was started and that the node did not pass.
OwnDrain after_test(OwnDrain drain, Outcome outcome, std::int64_t now);

// Why the drain must stay, whatever the state of the fabric. Returns nothing if the drain may be lifted.
std::optional<std::string> objection_to_resume(const PoolNode& node);

// Lifts our drain, and tells the site's `notify` program.
Result<> resume_and_notify(const PoolNode& node, Controller& controller);

}  // namespace fabric_check
