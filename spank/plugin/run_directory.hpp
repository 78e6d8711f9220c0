// A step's private directory. Root makes and removes it, and never reads what the user has put there.
#pragma once

#include <sys/types.h>

#include <string>

#include "core/system/files.hpp"

namespace fabric_check {

Result<> make_run_directory(const std::string& path, uid_t owner, gid_t group);
// Follows no link.
void remove_run_directory(const std::string& path);

}  // namespace fabric_check
