// A node as the scheduler has it, and the reason that we give for a drain.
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
  std::string kind;  // Equal on nodes with the same features and resources.
  std::string comment;
  bool busy = false;  // A job runs there.
  bool reserved = false;
  bool absent = false;  // It does not respond, or is powered down.
  bool under_maintenance = false;
  bool condemned = false;  // It is to be rebooted or powered down, or is failing. Slurm keeps our reason all the same.
  std::uint32_t weight = 1;
  bool vacant = false;    // It is a cloud's node with no machine behind it, so its marks are of one that is gone.
  bool is_cloud = false;  // Or dynamic: another machine may take its name.
  std::string gres;       // "gpu:h100:8(S:0-1),nic:8"

  // The check that our reason names, or null. A reason that only begins like ours was written by a person.
  [[nodiscard]] const Check* our_check() const;
  // The port that our reason names, if any.
  [[nodiscard]] std::string our_port() const;
  [[nodiscard]] Marks marks() const;
  // When a sweep last measured it. Zero: none has.
  [[nodiscard]] std::int64_t swept() const;
  [[nodiscard]] bool in_service() const { return !drained && !down && reason.empty(); }
  // A node that is switched off for its repair goes down too, and keeps our reason.
  [[nodiscard]] bool drained_by_us() const;
  // It could take part in a test, with nothing known against it.
  [[nodiscard]] bool is_idle_and_healthy() const;
};

// "fabric-check: link-down mlx5_0:1: observed Down, expected Active; the node or switch leaf1". `lookalike` may be
// empty.
std::string drain_reason(const Finding& finding, const std::string& lookalike = "");

}  // namespace fabric_check
