// Where a library's settings send its packets, if that is not where the check's own go.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/fields.hpp"

namespace fabric_check {

// A member that is absent, empty or zero has the same value as on the default path.
struct Path {
  std::optional<int> gid_index;
  std::string address_range;
  std::optional<std::uint16_t> pkey;
  int traffic_class = 0;
  int service_level = 0;
  FABRIC_CHECK_FIELDS(Path, gid_index, address_range, pkey, traffic_class, service_level);
};

struct NamedPath {
  Path path;
  std::string settings;  // "NCCL_IB_TC=106 in /etc/nccl.conf"
  FABRIC_CHECK_FIELDS(NamedPath, path, settings);
};

struct TriedPath {
  Path path;
  bool silent = false;  // Pings are lost between some nodes that reach each other on the default path.
  FABRIC_CHECK_FIELDS(TriedPath, path, silent);
};

}  // namespace fabric_check
