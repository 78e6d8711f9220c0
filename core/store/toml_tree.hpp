// TOML as plain data, which keeps toml++ and its macros to one source file.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace fabric_check {

struct TomlValue {
  enum class Kind { single, list, table };

  Kind kind = Kind::single;
  int line = 0;
  std::string key;                                                              // In its table.
  std::variant<std::monostate, bool, std::int64_t, double, std::string> value;  // A date has none.
  std::vector<TomlValue> items;  // A table's are in the order of their keys.
};

struct TomlError : std::runtime_error {
  TomlError(int at, const std::string& cause) : std::runtime_error(cause), line(at) {}
  int line;
};

// Throws TomlError.
TomlValue parse_toml(const std::string& text);

}  // namespace fabric_check
