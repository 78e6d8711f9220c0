// Reads /etc/fabric-check.toml. Errors read "PATH:LINE: cause".
#pragma once

#include <string>
#include <string_view>

#include "core/base/system/files.hpp"
#include "core/model/config.hpp"

namespace fabric_check {

// The whole text is checked, also the parts for other nodes.
Result<Config> parse_config(std::string_view text, const std::string& path, std::string_view node);

// The same text for files that differ only in comments, spacing and the order of their keys. Empty if a file sets
// nothing, or is not TOML.
std::string settings_as_values(std::string_view text);

enum class IfMissing { use_defaults, fail };
// Root refuses a file that anyone else can write, unless it is only looking at a captured machine's.
enum class Ownership { check, ignore };
Result<Config> load_config(const std::string& path, std::string_view node, IfMissing if_missing,
                           Ownership ownership = Ownership::check);

}  // namespace fabric_check
