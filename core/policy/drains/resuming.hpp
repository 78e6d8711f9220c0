// When a node that we drained comes back.
#pragma once

#include "core/model/history.hpp"
#include "core/model/verdict.hpp"
#include "core/policy/controller.hpp"

namespace fabric_check {

inline constexpr int passes_to_resume = 3;

// Whether the node's own check, which is in its history already, has found nothing that the site would drain it for.
bool passes_own_check(const Verdict& verdict, const Profile& node, const History& history, const Policy& policy);

enum class ResumeStep { wait, test, resume };

// For a history with a drain, in which the latest health check is counted.
ResumeStep next_resume_step(const History& history, const Config& config, std::int64_t now);

// After a test that was started, and that the node did not pass.
OwnDrain after_test(OwnDrain drain, Outcome outcome, std::int64_t now);

// Why the drain must stay whatever the fabric's state. Nothing if it may be lifted.
std::optional<std::string> objection_to_resume(const PoolNode& node);

// Lifts our drain, and tells the site's program.
Result<> resume_and_notify(const PoolNode& node, Controller& controller);

}  // namespace fabric_check
