// Most jobs are healthy, and most steps set no transport variable. For those the prolog writes the directives ahead,
// and the plugin applies them without starting the helper.
#pragma once

#include "core/model/inventory.hpp"
#include "core/store/result_file.hpp"

namespace fabric_check {

// Stores the result that the job's steps are to apply.
Result<> store_applied_result(const StoredResult& result, const std::string& node, const Inventory& inventory);
// For what its steps tell afterwards. A stuck driver may hold it up.
Result<> store_baseline(const StoredResult& result, const std::string& node, const Inventory& inventory);
void remove_applied_result(std::uint32_t job);

}  // namespace fabric_check
