// Whose fault it is when flows or datagrams are lost under load.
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

// Whether one measurement lost more than a healthy fabric may, although its pair can talk.
bool is_lossy(const PairFigure& figure, Lost what);

// The ports that have lost some in two rounds or more, unless it was only with a port whose own fault that is.
std::map<RailPort, PathLoss> find_path_losses(std::span<const PairFigure> figures, Lost what);

}  // namespace fabric_check
