// A result of this job that a step can build on.
#pragma once

#include <optional>

#include "core/base/host_list.hpp"
#include "core/model/options.hpp"
#include "core/store/result_file.hpp"

namespace fabric_check {

// A verdict with the names of its nodes, and this node's place among them.
struct PlacedResult {
  StoredResult result;
  Hosts hosts;
  int rank = 0;

  // Returns nothing if the result is unreadable, is for another job, or does not include `node`.
  static std::optional<PlacedResult> from(Result<StoredResult> found, std::uint32_t job, const std::string& node);

  [[nodiscard]] const Verdict& verdict() const { return result.verdict; }
  // This node's settlement. Null if the result has none, or only an outline.
  [[nodiscard]] const Settlement* own() const;
  [[nodiscard]] RankSet ranks_of(const Hosts& some) const;
  [[nodiscard]] bool fits(const Options& options) const;
  [[nodiscard]] bool is_firewalled_tcp() const;
};

// What was found earlier on the nodes of `placed` still holds.
void add_earlier_findings(PlacedResult& placed, const PlacedResult& earlier);

}  // namespace fabric_check
