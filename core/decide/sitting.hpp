// A sitting is a series of rounds. If some node is late, a check has two sittings. In the first, the other nodes find
// out all that they can without the late node. The second starts again with a round that waits for the late node.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/round.hpp"

namespace fabric_check {

struct Sitting {
  std::vector<Round> rounds;
  // How many rounds at the front are from the first sitting. They count only as a first sighting.
  std::size_t borrowed = 0;

  [[nodiscard]] std::span<const Round> own() const { return std::span{rounds}.subspan(borrowed); }
};

// A settle round belongs to the same sitting as the round that it rests on.
Sitting early_sitting(const std::vector<Round>& rounds);
// Returns nothing if no round has waited for late nodes.
std::optional<Sitting> late_sitting(const std::vector<Round>& rounds);

}  // namespace fabric_check
