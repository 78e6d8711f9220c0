// A finding's row in docs/findings.md, which is built into the helper.
#pragma once

#include <string>

namespace fabric_check {

struct ManualEntry {
  std::string severity;
  std::string meaning;
  std::string remedy;
  std::string drains;
};

// Empty for a code that this version does not have.
ManualEntry manual_entry(const std::string& code);

}  // namespace fabric_check
