#pragma once

#include <string>

#include "core/system/clock.hpp"
#include "core/system/fd.hpp"
#include "core/system/files.hpp"

namespace fabric_check {

// An exclusive lock, held until the descriptor is closed. Only the file's owner can open it, so nobody else can hold
// it.
Result<Fd> lock_file(const std::string& path, Time deadline);

}  // namespace fabric_check
