// Findings about the check itself. Each says that something is not known.
#pragma once

#include "core/checks/check.hpp"

namespace fabric_check {

Finding silent_node();
Finding incomplete_check(const std::string& why);
Finding invalid_settings(const std::string& why);

}  // namespace fabric_check
