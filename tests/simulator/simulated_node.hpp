// A node's own side of root's duties, in memory.
#pragma once

#include "core/duties/duty.hpp"
#include "tests/simulator/scheduler.hpp"

namespace fabric_check::simulator {

// What outlasts one duty.
struct NodeMemory {
  History on_disk;
  bool disk_is_read_only = false;
  std::vector<std::string> log;
  Marks journal;
  std::vector<std::vector<Notice>> untold;  // For `tell_site`, which is the caller's to run.

  // These are in /run.
  std::optional<History> spare_history;
  std::optional<std::int64_t> undrained_at;
  std::optional<KeptCensus> census;

  [[nodiscard]] const History& history() const { return spare_history ? *spare_history : on_disk; }
  void reboot();
};

// How things stand during one duty.
struct NodeMoment {
  std::int64_t wall_clock = 0;
  Boot boot;
  bool slurmd_answers = true;
  Result<> resume_check;
  Inventory inventory;
  std::map<std::string, std::uint64_t> drops;  // Since the boot, by port.
};

// The duty has the whole of the timeout from the controller's present time.
Duty make_duty(const std::string& node, std::optional<std::uint32_t> job, const Config& config, NodeMemory& memory,
               NodeMoment moment, const std::shared_ptr<Scheduler>& controller);

}  // namespace fabric_check::simulator
