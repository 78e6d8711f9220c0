// What the communication libraries' own configuration files say.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace fabric_check {

struct FileSetting {
  std::string value;
  std::string path;

  bool operator==(const FileSetting&) const = default;
};

struct LibrarySettings {
  std::map<std::string, FileSetting, std::less<>> values;  // By the name that the environment would have.
  std::map<std::string, std::string> unknown;  // By the prefix of a library's names: why its files tell nothing.
};

// Open MPI's packages rule some components out, which chooses no port or interface.
inline bool only_rules_out_components(std::string_view name, std::string_view value) {
  return (name == "OMPI_MCA_btl" || name == "OMPI_MCA_pml") && value.starts_with('^');
}

}  // namespace fabric_check
