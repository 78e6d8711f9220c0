// Works out which port is at fault when flows or datagrams are lost under load.
#pragma once

#include <map>
#include <span>

#include "core/checks/facts.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

struct RailPort {
  int rank = 0;
  int rail = 0;

  bool operator<(const RailPort& other) const { return rank != other.rank ? rank < other.rank : rail < other.rail; }
};

enum class Lost { flows, datagrams };

// Whether one measurement lost more than a healthy fabric may. A pair that lost every flow does not count as lossy in
// flows, because that pair cannot talk at all.
bool is_lossy(const PairFigure& figure, Lost what);

// The ports that had losses in two rounds or more. A loss with a port that is at fault counts only against that port.
std::map<RailPort, PathLoss> find_path_losses(std::span<const PairFigure> figures, Lost what);

}  // namespace fabric_check
