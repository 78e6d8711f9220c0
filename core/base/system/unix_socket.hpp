// Stream sockets in the file system. None of them blocks.
#pragma once

#include <cstdint>
#include <string>

#include "core/base/system/fd.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// slurmd writes this before a message, both in network order.
struct ForwardHeader {
  std::uint32_t uid;
  std::uint32_t length;
};

// Only the caller's user can connect. It fails if the path exists.
Result<Fd> listen_at(const std::string& path);

Result<Fd> connect_to(const std::string& path);

}  // namespace fabric_check
