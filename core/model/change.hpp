// A job's environment, and a correction to it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/model/fields.hpp"

namespace fabric_check {

using Environment = std::map<std::string, std::string, std::less<>>;

struct Change {
  std::string name;
  std::optional<std::string> old_value;
  std::optional<std::string> value;  // Absent: unset the variable.
  std::string reason;                // Names no node, so that equal changes fold.
  FABRIC_CHECK_FIELDS(Change, name, old_value, value, reason);
};

}  // namespace fabric_check
