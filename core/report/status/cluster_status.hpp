// The state of the whole fabric, from what the controller has.
#pragma once

#include <set>

#include "core/policy/controller.hpp"
#include "core/policy/incidents/incidents.hpp"

namespace fabric_check {

// The most severe first.
enum class Trouble {
  suspect_switch,
  drained,
  faulty,
  error,
  unchecked,
  would_drain,
  held,
  degraded,
  warning,
  probation,
  refused,
  repeat,
};
constexpr auto names_of(Trouble /*tag*/) {
  return std::array{"switch", "drained",  "faulty",  "error",     "unchecked", "would-drain",
                    "held",   "degraded", "warning", "probation", "refused",   "repeat"};
}

// Under the others, jobs run on all of their rails.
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
  std::optional<int> rail;
  std::string switch_port;
  std::optional<std::size_t> incident;   // Its place among the status's.
  std::vector<std::string> other_ports;  // Further ports that have the fault for which the node is listed.

  // As ports_in(), with those.
  [[nodiscard]] std::vector<std::string> ports() const;

  [[nodiscard]] bool is_of_one_node() const { return job == 0 && trouble != Trouble::suspect_switch; }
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
  std::vector<Incident> incidents;
  std::map<std::string, std::int64_t> swept;  // By node, for those that a sweep has measured.

  [[nodiscard]] bool is_healthy() const { return items.empty() || !needs_attention(items.front().trouble); }
};

// With `since`, every job refused from then on is listed, and only faults from then on count towards a repeat.
ClusterStatus cluster_status(const std::vector<PoolNode>& pool, const std::vector<JobRecord>& jobs,
                             const Config& config, std::int64_t now, std::optional<std::int64_t> since,
                             const SwitchTree& tree = {});

// Only what concerns these nodes. An incident keeps its other nodes, and the budget is still the cluster's.
ClusterStatus narrowed(ClusterStatus status, const std::set<std::string>& nodes);

}  // namespace fabric_check
