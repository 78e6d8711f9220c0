// Blames a verdict's losses on a switch if their pattern fits that switch. This is done before any node is drained for
// the losses.
#pragma once

#include <memory>

#include "core/decide/ruling.hpp"
#include "core/decide/switch_blame.hpp"
#include "core/policy/action_log.hpp"
#include "core/policy/controller.hpp"

namespace fabric_check {

struct SwitchReview {
  Hosts hosts;
  std::vector<Meeting> pairs;
  Verdict verdict;
  bool observing = false;
  bool may_test = false;
  std::int64_t time = 0;  // Seconds since the epoch.
};

struct SwitchFindings {
  std::optional<Group<Finding>> at_fault;  // The finding, with the job's nodes behind the switch.
  std::optional<Mark> mark;                // Set only if exactly one switch fits.
  // By rank: the switches that could each explain why the node is silent, in words. The text is empty if the switches
  // are not known, as when there was no time to look.
  std::map<int, std::string> in_doubt;

  [[nodiscard]] Switches state_for(int rank) const;
  // "switch leaf1 or spine", or empty.
  [[nodiscard]] std::string lookalike_for(int rank) const;
  // Adds the finding about the switch at fault to the verdict. The losses that the switch explains become notes.
  [[nodiscard]] Verdict added_to(Verdict verdict) const;
};

// Returns by the time `by`, even if the controller does not answer.
SwitchFindings review_switches(const SwitchReview& review, const std::shared_ptr<Controller>& controller,
                               const std::shared_ptr<ActionLog>& actions, Time by);

// Whether the check's traffic got through the switch that the mark names.
bool clears_switch(const Mark& suspect, const Verdict& verdict, const Hosts& hosts);

// Removes a switch's mark, and restores the Weights of the nodes behind the switch. Returns true if the mark is gone
// from the Comment of the node that keeps it.
bool take_back_suspicion(const Mark& suspect, Controller& controller);

}  // namespace fabric_check
