// The items of --fabric-check=ITEM,...
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <tl/expected.hpp>

#include "core/model/inventory.hpp"
#include "core/model/job/on_fault.hpp"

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
  int rails = 0;  // The fewest rails that the job accepts on any node.
  std::optional<OnFault> on_fault;
  bool is_brief = false;  // Only a sweep sets it: `full` then gives each node a few partners.
  bool operator==(const Options&) const = default;
};

inline bool allows_hiding(const Options& options) {
  return !options.warn && !options.off && options.export_when != ExportWhen::never;
}

inline constexpr std::size_t max_options_bytes = 256;

// `full` meets every pair of up to 64 nodes. Each of its rounds extends the deadline.
inline constexpr std::chrono::seconds full_round_time{5};
inline constexpr int max_full_nodes = 64;
inline constexpr int brief_rounds = 3;
// The number of rounds in which nodes are measured in pairs.
constexpr int full_rounds(int nodes, bool is_brief = false) {
  const int all_pairs = nodes < 2 ? 0 : std::min(nodes + nodes % 2, max_full_nodes) - 1;
  return is_brief ? std::min(all_pairs, brief_rounds) : all_pairs;
}
constexpr std::chrono::seconds extra_time(const Options& options, int nodes) {
  // One round is for the loopback and one for the ports' details. Two more leave time for a second measurement.
  constexpr int other_rounds = 4;
  return full_round_time * (options.full ? full_rounds(nodes, options.is_brief) + other_rounds : 0);
}

// The error names the bad item and lists the valid ones.
tl::expected<Options, std::string> parse_options(std::string_view items);

}  // namespace fabric_check
