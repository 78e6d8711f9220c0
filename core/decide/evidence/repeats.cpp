// Works out which lost echoes were seen twice. Among thousands of pairs, some pair loses an echo in every round. So a
// loss counts as repeated only on the same pair or the same port.
#include <bit>
#include <map>
#include <set>

#include "core/decide/evidence/evidence.hpp"

namespace fabric_check {
namespace {

// The losses that an earlier round waited for in full.
class EarlierLosses {
 public:
  explicit EarlierLosses(const Evidence& before) {
    std::map<int, PortMask> passed;
    for (const Link& link : before.links) {
      const EdgeResult& result = *link.result;
      if (!before.view.has_echoes(result)) continue;
      passed[link.prober] |= result.prober.passed();
      passed[link.target] |= result.target.passed();
      if (!result.has_loss() || result.known_loss) continue;
      lost_[{link.prober, link.target}] |= result.prober.lost;
      lost_[{link.target, link.prober}] |= result.target.lost;
    }
    for (const auto& [pair, ports] : lost_) dead_[pair.first] |= ports & ~passed[pair.first];
  }

  // The node's ports that had no echo from that partner.
  [[nodiscard]] PortMask lost(int node, int partner) const { return mask_of(lost_, std::pair{node, partner}); }
  // The node's ports that had no echo from any partner.
  [[nodiscard]] PortMask dead(int node) const { return mask_of(dead_, node); }

 private:
  static PortMask mask_of(const auto& masks, const auto& key) {
    const auto found = masks.find(key);
    return found == masks.end() ? 0 : found->second;
  }

  std::map<std::pair<int, int>, PortMask> lost_;
  std::map<int, PortMask> dead_;
};

struct LinkEnd {
  int rank = 0;
  EndResult result;
  PortMask dead = 0;  // Ports that were dead in the earlier round, or that an earlier check marked as degraded.
  std::set<int> positions;
};

LinkEnd end_of(int rank, const EndResult& result, const Evidence& now, const EarlierLosses& earlier) {
  LinkEnd end{rank, result, earlier.dead(rank)};
  const std::vector<PortView>& ports = now.nodes[rank]->ports;
  for (std::size_t index = 0; index < ports.size(); ++index) {
    if (!ports[index].degraded.empty()) end.dead |= port_bit(index);
    if ((result.probed & port_bit(index)) != 0) end.positions.insert(ports[index].position);
  }
  return end;
}

// Whether the earlier round explains this end's losses. Where rails are apart, a working port also gets no echo if the
// partner's port on its rail is dead or missing.
bool is_borne_out(const LinkEnd& own, const LinkEnd& other, const EarlierLosses& earlier) {
  const int unexplained = std::popcount(own.result.lost & ~own.dead & ~earlier.lost(own.rank, other.rank));
  const auto absent = std::ranges::count_if(own.positions, [&](int rail) { return !other.positions.contains(rail); });
  return unexplained <= std::popcount(other.result.lost & other.dead) + absent;
}

}  // namespace

Evidence with_repeated_losses(Evidence now, const Evidence& before) {
  const EarlierLosses earlier{before};
  std::erase_if(now.links, [&](const Link& link) {
    if (!link.result->has_loss() || !now.view.has_echoes(*link.result)) return false;
    const LinkEnd prober = end_of(link.prober, link.result->prober, now, earlier);
    const LinkEnd target = end_of(link.target, link.result->target, now, earlier);
    return !is_borne_out(prober, target, earlier) || !is_borne_out(target, prober, earlier);
  });
  now.no_common_rail = now.no_common_rail && before.no_common_rail;
  return now;
}

}  // namespace fabric_check
