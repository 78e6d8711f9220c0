// What the communication libraries' own configuration files say.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/base/text.hpp"

namespace fabric_check {

struct FileSetting {
  std::string value;
  std::string path;

  bool operator==(const FileSetting&) const = default;
};

struct LibrarySettings {
  std::map<std::string, FileSetting, std::less<>> values;  // By the name that the environment would have.
  std::map<std::string, std::string> unknown;  // Why a library's settings are not known, by the prefix of its names.
};

inline bool rules_out_tcp(std::string_view components) {
  return components.starts_with('^') && contains(split(components.substr(1), ','), "tcp");
}

// Open MPI's packages rule out some components by default. Such a setting chooses no port or interface.
inline bool only_rules_out_components(std::string_view name, std::string_view value) {
  return (name == "OMPI_MCA_btl" || name == "OMPI_MCA_pml") && value.starts_with('^') && !rules_out_tcp(value);
}

}  // namespace fabric_check
