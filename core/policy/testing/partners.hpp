// Which nodes a test outside any job is run with.
#pragma once

#include <map>
#include <set>

#include "core/model/switch.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

// The cluster, as the controller has it.
class ClusterView {
 public:
  ClusterView(std::vector<PoolNode> pool, const std::map<std::string, Hosts>& partitions, const SwitchTree& tree);

  [[nodiscard]] const std::vector<PoolNode>& pool() const { return pool_; }
  // Null if there is none.
  [[nodiscard]] const PoolNode* find(const std::string& name) const;
  [[nodiscard]] const std::vector<std::string>& partitions_of(const std::string& name) const;

  // In lots of like nodes, of the same partitions.
  [[nodiscard]] std::vector<Hosts> lots_of(const Hosts& targets, std::size_t most) const;
  // Up to three idle, healthy nodes that a job could have together with these: like ones if there are any, one of the
  // same leaf switch and two of others. Two can pin a fault on a node, and three tell a switch.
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
