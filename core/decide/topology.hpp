// Who reports to whom in a round, and who probes whom. Every node works out the same answer from the plan.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/round.hpp"

namespace fabric_check {

class Topology {
 public:
  // The leader, and every rank asked about, must be among the plan's nodes.
  Topology(const Plan& plan, int leader);

  [[nodiscard]] std::optional<int> parent(int rank) const;
  [[nodiscard]] std::vector<int> children(int rank) const;
  // The nodes that `rank` probes, by slot. A node may fill two slots. Outside the tournament, the parent is among them.
  [[nodiscard]] std::vector<int> targets(int rank) const;
  // The node before `rank` on the ring. Outside the tournament, that node is one of the targets of `rank`.
  [[nodiscard]] int before_on_ring(int rank) const;
  // The nodes that probe `rank`, each once.
  [[nodiscard]] std::vector<int> probers(int rank) const;

 private:
  [[nodiscard]] int position_of(int rank) const;
  [[nodiscard]] int rank_at(int position) const;
  [[nodiscard]] std::vector<int> ring_offsets() const;

  Purpose purpose_;
  int pairing_;
  bool is_brief_;
  RankSet nodes_;
  int size_;
  int leader_index_;
};

// What a probing round of this many nodes covers, in words.
std::string coverage_of(int nodes, const Options& options);

}  // namespace fabric_check
