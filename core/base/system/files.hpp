// Whole-file reads and writes. Errors read "PATH: cause".
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <vector>

namespace fabric_check {

template <typename Value = void>
using Result = tl::expected<Value, std::string>;

// "WHAT: cause", from errno.
tl::unexpected<std::string> system_failure(std::string_view what);

// Both functions fail as soon as more than `limit` bytes have been read, and set errno to EFBIG. After any other
// failure, errno also has the cause.
Result<std::string> read_all(int fd, std::size_t limit);
Result<std::string> read_file(const std::string& path, std::size_t limit);

bool write_all(int fd, std::string_view bytes);

enum class Durability { visible, survives_crash };
// Readers see the old content or the new, never a part.
Result<> replace_file(const std::string& path, std::string_view content, mode_t mode,
                      Durability durability = Durability::visible);

// Creates missing parents too. The new directories get mode 0755 whatever the umask.
Result<> make_directories(const std::string& path);

// Whether this process's device cgroup keeps it from a device file. It does not open the device.
bool cgroup_denies(const std::string& device_file);

// The names in a directory, unsorted; none if it cannot be read.
std::vector<std::string> list_directory(const std::string& path);

}  // namespace fabric_check
