// A check has a second sitting if some node is late. Its nodes first find out all that they can without that one, and
// then begin afresh in a round that waits for it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/round.hpp"

namespace fabric_check {

struct Sitting {
  std::vector<Round> rounds;
  std::size_t borrowed = 0;  // So many at the front are the other sitting's, and only count as a first sighting.

  [[nodiscard]] std::span<const Round> own() const { return std::span{rounds}.subspan(borrowed); }
};

// A round that settles belongs to the sitting that it rests on.
Sitting early_sitting(const std::vector<Round>& rounds);
// Nothing if no round has waited for late nodes.
std::optional<Sitting> late_sitting(const std::vector<Round>& rounds);

}  // namespace fabric_check
