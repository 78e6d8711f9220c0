#include "core/decide/evidence/evidence.hpp"

#include <algorithm>

#include "core/decide/topology.hpp"

namespace fabric_check {

Evidence::Evidence(const Job& checked, const RoundView& finished, const Choice& choice)
    : job(checked),
      view(finished),
      round(*view.round),
      fabric(choice.fabric),
      asked(choice.asked),
      nodes(job.hosts.size()) {
  const RankSet members = round.plan.nodes.within(RankSet::all(job.size()));
  for (const auto& [node, ranks] : view.nodes) {
    for (const int rank : ranks.within(members).list()) nodes[rank] = &node;
  }
  std::vector<std::vector<const EdgeResult*>> results(nodes.size());
  for (const auto& [result, ranks] : round.summary.edges) {
    for (const int rank : ranks.within(members).list()) results[rank].push_back(&result);
  }
  const Topology topology{round.plan, round.leader};
  for (const int rank : members.list()) {
    const std::vector<int> targets = topology.targets(rank);
    for (auto target = targets.begin(); target != targets.end(); ++target) {
      if (!nodes[rank] || !nodes[*target] || std::find(targets.begin(), target, *target) != target) continue;
      const auto found = std::find_if(results[rank].begin(), results[rank].end(), [&](const EdgeResult* result) {
        return result->slot == target - targets.begin();
      });
      if (found == results[rank].end()) {
        unfinished.insert(rank);
        still_tried.insert(*target);
      } else {
        links.push_back({rank, *target, *found});
      }
    }
  }
  if (still_tried.empty()) return;
  RankSet tried;
  for (const Link& link : links) tried.insert(link.target);
  still_tried = still_tried.without(tried);
}

}  // namespace fabric_check
