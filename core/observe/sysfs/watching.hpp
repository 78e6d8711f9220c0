// The counters that tell what became of a job's ports.
#pragma once

#include "core/model/inventory.hpp"
#include "core/model/job/watch.hpp"

namespace fabric_check {

// `ports` are the labels of the job's. Of the inventory's others, only their RDMA traffic counts.
Watch read_watch(const std::string& root, const Inventory& inventory, Fabric fabric,
                 const std::vector<std::string>& ports, std::int64_t now,
                 const std::optional<CounterSample>& just_read = {});

}  // namespace fabric_check
