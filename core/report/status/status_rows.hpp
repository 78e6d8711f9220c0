// The status for people: one row for an incident, and one for a node or for nodes that have just the same.
#pragma once

#include "core/report/status/cluster_status.hpp"
#include "core/report/status/period.hpp"

namespace fabric_check {

struct StatusRow {
  std::string state;
  std::string nodes;
  std::string part;
  std::vector<std::string> codes;
  std::int64_t since = 0;  // The earliest.
  std::string detail;
  std::vector<std::string> switch_ports;
};

// The worst first.
std::vector<StatusRow> status_rows(const ClusterStatus& status);

// "fabric-check: 4 nodes: 1 drained; no more nodes may be drained"
std::string status_summary(const ClusterStatus& status);

// The summary comes last.
Lines status_lines(const ClusterStatus& status, const std::optional<Period>& period = std::nullopt);

}  // namespace fabric_check
