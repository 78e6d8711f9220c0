// Chooses the partner nodes for a test outside any job.
#pragma once

#include <map>
#include <set>

#include "core/model/switch.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

// The controller's view of the cluster.
class ClusterView {
 public:
  ClusterView(std::vector<PoolNode> pool, const std::map<std::string, Hosts>& partitions, const SwitchTree& tree);

  [[nodiscard]] const std::vector<PoolNode>& pool() const { return pool_; }
  // Returns null if there is no such node.
  [[nodiscard]] const PoolNode* find(const std::string& name) const;
  [[nodiscard]] const std::vector<std::string>& partitions_of(const std::string& name) const;

  // Splits the targets into groups of at most `most` identical nodes, in the same partitions and the same switch tree.
  [[nodiscard]] std::vector<Hosts> lots_of(const Hosts& targets, std::size_t most) const;
  // Up to three idle, healthy nodes that could share a job with this group. If any identical node is free, only
  // identical nodes are taken. Where possible, one partner is on the same leaf switch and two are on other leaves. Two
  // partners can show that a node is at fault, and three can show that a switch is.
  [[nodiscard]] Hosts partners_for(const Hosts& lot, const std::set<std::string>& shunned) const;

 private:
  struct Place {
    std::size_t index = 0;
    std::vector<std::string> partitions;
    std::string leaf;
    std::string top;  // Slurm runs no job across two trees.
    bool is_fit_partner = false;
  };

  static bool may_share_a_job(const Place& a, const Place& b);

  std::vector<PoolNode> pool_;
  std::map<std::string, Place> places_;
};

}  // namespace fabric_check
