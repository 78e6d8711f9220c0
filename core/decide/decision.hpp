// The deciding node's whole logic: from the rounds so far to the next round, or to the verdict.
#pragma once

#include <variant>
#include <vector>

#include "core/checks/itself/itself.hpp"
#include "core/decide/conclusion.hpp"
#include "core/decide/diagnosis.hpp"

namespace fabric_check {

// A node follows one leader only, and the first node wins a tie, so two leaders never both have a quorum.
bool is_quorum(const Job& job, const RankSet& nodes, int leader);

Plan first_plan(const Job& job);

enum class TimeLeft {
  none,       // It is then always a verdict.
  to_settle,  // A round that sends no ping takes next to no time, and needs none for the controller afterwards.
  ample,
};

std::variant<NextRound, Verdict> decide(const Job& job, const std::vector<Round>& rounds, TimeLeft time);

// The verdict of a node that got none.
Verdict undecided(const Finding& why, const RankSet& ranks);

// A node's ports for a report, with no change to its variables.
Settlement plain_settlement(const NodeView& node, const Choice& choice, std::vector<std::string> usable);

// A broken provider is worth a warning only if the job had to be steered away from it.
void add_provider_findings(const Summary& summary, Verdict& verdict);

}  // namespace fabric_check
