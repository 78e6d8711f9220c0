// Prepares what the plugin mounts in each task, so that a task's start costs only a few calls.
#pragma once

#include "core/base/system/files.hpp"
#include "core/model/inventory.hpp"
#include "core/step/earlier_result.hpp"

namespace fabric_check {

// Where that fails, it leaves the cause for the job's tasks to tell.
Result<> write_hiding_files(const StoredResult& result, const std::string& node, const Inventory& inventory);

}  // namespace fabric_check
