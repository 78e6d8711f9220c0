// A library's settings send its packets on a path that gives no reply.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/addressing/addressing.hpp"

namespace fabric_check {
namespace {

std::string path_in_words(const Path& path) {
  // The two lowest bits of a traffic class are for congestion marks.
  constexpr int ecn_bits = 2;
  std::vector<std::string> parts;
  if (path.gid_index) parts.push_back(fmt::format("GID index {}", *path.gid_index));
  if (!path.address_range.empty()) parts.push_back("addresses in " + printable(path.address_range));
  if (path.pkey) parts.push_back(fmt::format("partition {:#06x}", *path.pkey));
  if (path.traffic_class != 0)
    parts.push_back(fmt::format("traffic class {} (DSCP {})", path.traffic_class, path.traffic_class >> ecn_bits));
  if (path.service_level != 0) parts.push_back(fmt::format("service level {}", path.service_level));
  return join(parts, " and ");
}

}  // namespace

Finding silent_path(const NamedPath& named) {
  return checks::path_silent.finding(
      {.message = fmt::format("no RDMA passes with {}, as {} asks; the default path works", path_in_words(named.path),
                              named.settings),
       .observed = "no reply",
       .expected = "a reply, as on the default path",
       .remedy = "change that setting, or have the switches pass such packets"});
}

constinit const Check checks::path_silent{.code = "path-silent", .raises = Raises::nothing};

}  // namespace fabric_check
