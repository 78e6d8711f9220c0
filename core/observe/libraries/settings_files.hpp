// Reads the libraries' configuration files, as each library does. The plugin uses it too.
#pragma once

#include <string>

#include "core/base/environment.hpp"
#include "core/model/job/library_settings.hpp"

namespace fabric_check {

inline constexpr std::size_t max_settings_bytes = 256 << 10;

// No library's files tell anything.
LibrarySettings unknown_settings(const std::string& why);

// Those in /etc that only root can change. Root reads no others.
LibrarySettings read_site_settings();

// With the caller's rights, and from its working directory. A child does the reading, so that a file system that hangs
// costs half a second; the caller must have no other thread. Files in /etc are read below `root`, which is a captured
// machine, a container's image, or empty.
LibrarySettings read_library_settings(const Environment& job, const std::string& root = "");

}  // namespace fabric_check
