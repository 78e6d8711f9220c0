// Puts a verdict's losses down to a switch where they follow one, before any node is drained for them.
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
  std::optional<Group<Finding>> at_fault;  // With the job's nodes behind it.
  std::optional<Mark> mark;                // Only if one switch alone fits.
  // By node: the switches that could each be the cause of its silence, in words. Empty: there was no time to look.
  std::map<int, std::string> in_doubt;

  [[nodiscard]] Switches state_for(int rank) const;
  // "switch leaf1 or spine", or empty.
  [[nodiscard]] std::string lookalike_for(int rank) const;
  // With the switch that is at fault in the place of the losses that it explains.
  [[nodiscard]] Verdict added_to(Verdict verdict) const;
};

// Returns by that time, whatever the controller does.
SwitchFindings review_switches(const SwitchReview& review, const std::shared_ptr<Controller>& controller,
                               const std::shared_ptr<ActionLog>& actions, Time by);

// Whether the check's traffic got past the switch that this mark is of.
bool clears_switch(const Mark& suspect, const Verdict& verdict, const Hosts& hosts);

// True if the mark is gone from the Comment of the node that keeps it.
bool take_back_suspicion(const Mark& suspect, Controller& controller);

}  // namespace fabric_check
