// The state of the whole fabric, from what the controller has.
#pragma once

#include "core/policy/controller.hpp"
#include "core/report/tables.hpp"

namespace fabric_check {

// The gravest first.
enum class Trouble { suspect_switch, drained, faulty, would_drain, held, degraded, probation, refused, repeat };
constexpr auto names_of(Trouble /*tag*/) {
  return std::array{"switch", "drained", "faulty", "would-drain", "held", "degraded", "probation", "refused", "repeat"};
}
// The others pass by themselves.
constexpr bool needs_attention(Trouble trouble) { return trouble <= Trouble::degraded; }

struct StatusItem {
  Trouble trouble = Trouble::drained;
  std::string nodes;  // A host list.
  std::string part;   // A port, or a switch.
  std::string code;
  std::int64_t since = 0;  // Zero: not known.
  std::uint32_t job = 0;
  int count = 0;  // A job's refusals, or a node's faults.
  std::string detail;
};

struct ClusterStatus {
  std::int64_t time = 0;
  Mode mode = Mode::enforce;
  int nodes = 0;
  int budget = 0;
  int budget_left = 0;
  Hosts lately_drained;           // They count against the budget, though their drains are gone.
  int unlisted_jobs = 0;          // They were refused, and have started or ended since.
  std::vector<StatusItem> items;  // The worst first.

  [[nodiscard]] bool is_healthy() const { return items.empty() || !needs_attention(items.front().trouble); }
};

// With `since`, every job refused from then on is listed, and only faults from then on count towards a repeat.
ClusterStatus cluster_status(const std::vector<PoolNode>& pool, const std::vector<JobRecord>& jobs,
                             const Config& config, std::int64_t now, std::optional<std::int64_t> since);

// "fabric-check: 4 nodes: 1 drained; 0 of 1 drains left"
std::string status_summary(const ClusterStatus& status);
// A heading, and one row for each group of like items.
std::vector<Row> status_rows(const ClusterStatus& status);
Lines status_lines(const ClusterStatus& status);

}  // namespace fabric_check
