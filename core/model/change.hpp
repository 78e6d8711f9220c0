// A correction to a job's environment.
#pragma once

#include <optional>
#include <string>

#include "core/base/environment.hpp"
#include "core/base/fields.hpp"

namespace fabric_check {

inline constexpr const char* later_values_win =
    "a value that is set later wins, unless the program starts as 'fabric-check exec -- PROGRAM'";

struct Change {
  std::string name;
  std::optional<std::string> old_value;
  std::optional<std::string> value;  // Absent: unset the variable.
  std::string reason;                // Names no node, so that equal changes fold.
  bool routine = false;              // Every job on this healthy node gets it, so it is shown only on request.
  bool per_node = false;             // In an outlined settlement: only the node knows the value.
  bool tidying = false;              // The change is routine, and nothing shows that the library would fail without it.
  bool outranks_file = false;        // The job had no such variable, and a library's settings file has another value.
  FABRIC_CHECK_FIELDS(Change, name, old_value, value, reason, routine, per_node, tidying, outranks_file);
};

}  // namespace fabric_check
