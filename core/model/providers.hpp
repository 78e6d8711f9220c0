// What building a whole endpoint showed about the job's libfabric.
#pragma once

#include <string>
#include <vector>

#include "core/base/fields.hpp"

namespace fabric_check {

struct BrokenProvider {
  std::string name;     // The core provider: "verbs", not "verbs;ofi_rxm".
  std::string failure;  // "fi_ep_bind(counter): Invalid argument"
  FABRIC_CHECK_FIELDS(BrokenProvider, name, failure);
};

struct Providers {
  std::vector<std::string> working;    // For a job: those that work on every node.
  std::vector<BrokenProvider> broken;  // For a job: those that are broken on any node.
  std::vector<std::string> untested;   // Listed by the library, and not tried.
  FABRIC_CHECK_FIELDS(Providers, working, broken, untested);
};

}  // namespace fabric_check
