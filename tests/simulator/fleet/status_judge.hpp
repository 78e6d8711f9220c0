// Holds `status` against promise 6. It knows what was staged and what root's checks have said, and calls none of the
// product's rules.
#pragma once

#include "core/report/status/cluster_status.hpp"
#include "tests/simulator/fleet/staging.hpp"

namespace fabric_check::simulator {

class StatusJudge {
 public:
  using Complaints = std::vector<std::string>;

  explicit StatusJudge(const Staging& staging) : staging_(staging), nodes_(staging.nodes.size()) {}

  // After a prolog, a test or a health check, in which the node had that rank. `shown` is the status of the node alone,
  // and `names_a_switch` whether that of the cluster has a suspect one. `heard` are the check's nodes that answered.
  Complaints checked(int node, const Verdict& verdict, int rank, const std::vector<int>& heard,
                     const ClusterStatus& shown, bool names_a_switch, std::int64_t now);

 private:
  struct Found {
    std::string code;
    std::vector<const Spell*> spells;  // Those of its node's rails then.
  };

  struct Watched {
    std::map<std::string, Found> found;       // By port, until traffic has passed on the node.
    std::optional<std::int64_t> clean_since;  // The first check with traffic and no finding, after the last with one.
    std::optional<std::int64_t> uplink_clean_since;  // The first such check with a node of another leaf.
    int findings = 0;                                // How many checks have had any.
  };

  [[nodiscard]] std::vector<const Spell*> spells_of(int node, std::int64_t now) const;
  [[nodiscard]] bool may_come_and_go(int node, std::optional<std::int64_t> clean_since, std::int64_t now) const;
  [[nodiscard]] bool is_shown_gone(int node, const StatusItem& item, bool had_peers, std::int64_t now) const;

  const Staging& staging_;
  std::vector<Watched> nodes_;
};

}  // namespace fabric_check::simulator
