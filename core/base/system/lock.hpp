#pragma once

#include <string>

#include "core/base/system/clock.hpp"
#include "core/base/system/fd.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// An exclusive lock, held until the descriptor is closed. Only the file's owner can open the file and take the lock.
Result<Fd> lock_file(const std::string& path, Time deadline);

}  // namespace fabric_check
