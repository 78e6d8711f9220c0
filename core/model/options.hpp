// The items of --fabric-check=ITEM,...
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tl/expected.hpp>

#include "core/model/inventory.hpp"

namespace fabric_check {

enum class ExportWhen { needed, always, never };
constexpr auto names_of(ExportWhen /*tag*/) { return std::array{"needed", "always", "never"}; }

struct Options {
  bool warn = false;
  bool off = false;
  bool full = false;
  bool verbose = false;
  std::optional<Fabric> fabric;
  ExportWhen export_when = ExportWhen::needed;
  bool operator==(const Options&) const = default;
};

inline constexpr std::size_t max_options_bytes = 256;

// The error names the bad item and lists the valid ones.
tl::expected<Options, std::string> parse_options(std::string_view items);

}  // namespace fabric_check
