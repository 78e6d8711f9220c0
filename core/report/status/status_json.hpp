// `status --json`, as docs/reference.md describes it.
#pragma once

#include "core/report/status/cluster_status.hpp"
#include "core/report/status/period.hpp"

namespace fabric_check {

std::string status_json(const ClusterStatus& status, const std::optional<Period>& period = std::nullopt);

}  // namespace fabric_check
