// An Environment from and to NAME=value entries.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/change.hpp"

namespace fabric_check {

// From an array that ends in null, such as `environ`.
Environment environment_from(const char* const* entries);
// From entries that each end in a NUL.
Environment parse_environment(std::string_view entries);
std::vector<std::string> environment_entries(const Environment& environment);

// Empty if it is not set.
std::string variable_in(const Environment& environment, std::string_view name);

}  // namespace fabric_check
