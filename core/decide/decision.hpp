// The logic of the deciding node. Given the rounds so far, it returns the next round or the verdict.
#pragma once

#include <variant>
#include <vector>

#include "core/checks/itself/itself.hpp"
#include "core/decide/conclusion.hpp"
#include "core/decide/diagnosis.hpp"

namespace fabric_check {

// Whether `nodes` are enough for `leader` to decide. Two leaders never both have a quorum, because each node follows
// only one leader and the first node wins a tie.
bool is_quorum(const Job& job, const RankSet& nodes, int leader);

Plan first_plan(const Job& job);

enum class TimeLeft {
  none,       // No round can start, so decide() returns a verdict.
  to_settle,  // Enough for a settle round, which sends no ping and needs no time for the controller afterwards.
  ample,
};

std::variant<NextRound, Verdict> decide(const Job& job, const std::vector<Round>& rounds, TimeLeft time);

// The `unknown` verdict that a node uses when no leader has decided.
Verdict undecided(const Finding& why, const RankSet& ranks);

// A settlement that lists a node's ports for a report, and changes no variable.
Settlement plain_settlement(const NodeView& node, const Choice& choice, std::vector<std::string> usable);

// Reports broken libfabric providers: as warnings if a variable was changed to avoid them, and otherwise as notes.
void add_provider_findings(const Summary& summary, Verdict& verdict);

}  // namespace fabric_check
