// The status as one HTML file, which needs no other and runs no script.
#pragma once

#include <functional>

#include "core/report/status/cluster_status.hpp"

namespace fabric_check {

struct PageFacts {
  std::string cluster;
  SwitchTree tree;
  std::function<std::string(const std::string& code)> remedy_of;
};

std::string status_page(const ClusterStatus& status, const std::vector<PoolNode>& pool, const PageFacts& facts);

}  // namespace fabric_check
