// Why a device cannot be used: from what a failed call and the files show, to an AccessError.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <system_error>
#include <tl/expected.hpp>
#include <vector>

#include "core/model/access.hpp"
#include "core/model/inventory.hpp"
#include "core/probe/quiet_libraries.hpp"

namespace fabric_check {

struct FileFacts {
  std::string path;
  mode_t mode = 0;  // With the type bits.
  uid_t owner = 0;
  gid_t group = 0;
  bool has_acl = false;
};

// Whether no ordinary user could open this device for reading and writing, or enter this directory.
bool is_root_only(const FileFacts& file);
// A device file that is missing or root-only.
std::optional<AccessError> closed_to_users(const std::string& path);
AccessError explain_open_failure(const std::string& path, int error);
// Tries a plain open(): libibverbs would stall for five seconds and then lose the cause.
std::optional<AccessError> try_device_file(const std::string& path);

// For a device that opens but that libibverbs does not list. `installed` has the names in its provider directory.
AccessError explain_unlisted_device(const Port& port, const std::string& complaints,
                                    const std::vector<std::string>& installed);

// The soft limit in bytes; the largest value if there is none.
std::uint64_t locked_memory_limit();
AccessError explain_failed_call(const std::string& failure, int code, std::uint64_t memlock_limit);

// Runs `open` with library warnings captured. `open` may throw an AccessError, or a std::system_error, which this
// function turns into an AccessError.
template <typename Open>
auto open_or_explain(const std::string& label, Open open) -> tl::expected<decltype(open()), AccessError> {
  const QuietLibraries quiet;
  try {
    return open();
  } catch (const AccessError& error) {
    return tl::unexpected(error);
  } catch (const std::system_error& error) {
    return tl::unexpected(
        explain_failed_call(label + ": " + error.what(), error.code().value(), locked_memory_limit()));
  }
}

}  // namespace fabric_check
