// Why a process cannot use a port.
#pragma once

#include <string>

#include "core/base/fields.hpp"
#include "core/base/names.hpp"

namespace fabric_check {

enum class AccessFault { mode, cgroup, file_missing, library_missing, library_abi, memlock, no_address, other };
constexpr auto names_of(AccessFault /*tag*/) {
  return std::array{"mode",        "cgroup",  "file-missing", "library-missing",
                    "library-abi", "memlock", "no-address",   "other"};
}

struct AccessError {
  AccessFault fault = AccessFault::other;
  std::string detail;      // "/dev/infiniband/uverbs0 has mode 0600 and owner root:root"
  bool everybody = false;  // The file is missing or root-only, so no ordinary user could do better.
  FABRIC_CHECK_FIELDS(AccessError, fault, detail, everybody);
};

}  // namespace fabric_check
