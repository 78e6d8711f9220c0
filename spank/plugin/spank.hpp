// spank.h declares the hooks outside its own extern "C", and they must be visible to Slurm.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
extern "C" {
#include <slurm/spank.h>
}
#pragma GCC visibility pop

namespace fabric_check {

template <typename Value>
Value item_of(spank_t spank, spank_item_t item) {
  Value value{};
  spank_get_item(spank, item, &value);
  return value;
}

// The step's NAME=value entries, up to a null. Remote context only.
inline char** job_environment(spank_t spank) { return item_of<char**>(spank, S_JOB_ENV); }

inline std::optional<std::string> job_variable(spank_t spank, const std::string& name) {
  for (char** entry = job_environment(spank); entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with(name) && text.substr(name.size()).starts_with('='))
      return std::string{text.substr(name.size() + 1)};
  }
  return std::nullopt;
}

}  // namespace fabric_check
