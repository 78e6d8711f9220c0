// The scheduler's view of a node, and the reason that we give for a drain.
#pragma once

#include <string>

#include "core/checks/check.hpp"
#include "core/model/mark.hpp"

namespace fabric_check {

inline constexpr std::string_view message_prefix = "fabric-check: ";

struct PoolNode {
  std::string name;
  bool drained = false;  // Or draining.
  bool down = false;     // Or failing.
  std::string reason;
  std::int64_t reason_time = 0;
  std::string kind;  // The same on nodes with the same features and resources.
  std::string comment;
  bool busy = false;  // A job runs there.
  bool reserved = false;
  bool absent = false;  // The node does not respond, or is powered down.
  bool under_maintenance = false;
  // The node is to be rebooted or powered down, or is failing. Slurm still keeps our reason.
  bool condemned = false;
  std::uint32_t weight = 1;
  // A cloud node with no machine behind it. Its marks describe a machine that is gone.
  bool vacant = false;
  bool is_cloud = false;  // A cloud or dynamic node: another machine may take its name.
  std::string gres;       // "gpu:h100:8(S:0-1),nic:8"

  // The check that our reason names, or null. A reason that has our prefix but names no check was written by a person.
  [[nodiscard]] const Check* our_check() const;
  // The port that our reason names, if any.
  [[nodiscard]] std::string our_port() const;
  [[nodiscard]] Marks marks() const;
  // When a sweep last measured the node. Zero means never.
  [[nodiscard]] std::int64_t swept() const;
  [[nodiscard]] bool in_service() const { return !drained && !down && reason.empty(); }
  [[nodiscard]] bool is_free() const { return in_service() && !busy && !reserved && !absent; }
  // Also true of a node that is down with our reason, as happens when the node is switched off for its repair.
  [[nodiscard]] bool drained_by_us() const;
  // Whether the node could be a partner in a test: it is free, and has no open fault.
  [[nodiscard]] bool is_idle_and_healthy() const;
};

// For example, "fabric-check: link-down mlx5_0:1: observed Down, expected Active; the node or switch leaf1".
// `lookalike` names the other possible cause, and may be empty.
std::string drain_reason(const Finding& finding, const std::string& lookalike = "");

}  // namespace fabric_check
