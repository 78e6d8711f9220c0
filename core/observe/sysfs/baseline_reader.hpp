// The counters that tell which way a job's data went.
#pragma once

#include "core/model/inventory.hpp"
#include "core/model/job/baseline.hpp"

namespace fabric_check {

// `ports` are the labels of the job's. Of the inventory's others, only their RDMA traffic counts.
Baseline read_baseline(const std::string& root, const Inventory& inventory, Fabric fabric,
                       const std::vector<std::string>& ports, std::int64_t now);

}  // namespace fabric_check
