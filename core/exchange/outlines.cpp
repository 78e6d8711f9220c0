#include "core/exchange/outlines.hpp"

#include <algorithm>

namespace fabric_check {
namespace {

constexpr std::size_t max_whole_settlements = 32;

// Returns null unless every settlement in `nodes` makes the same change.
const Change* common_change(const Grouped<Settlement>& nodes, const Change& change) {
  const Change* found = nullptr;
  for (const auto& [node, ranks] : nodes) {
    const auto same = std::find_if(node.changes.begin(), node.changes.end(), [&](const Change& other) {
      return other.name == change.name && other.value == change.value;
    });
    if (same == node.changes.end()) return nullptr;
    if (found == nullptr) found = &*same;
  }
  return found;
}

Settlement outline_of(const Settlement& node, const Grouped<Settlement>& whole) {
  Settlement outline{.advice = node.advice, .outlined = true, .rails = node.rails};
  for (const Change& change : node.changes) {
    if (const Change* common = change.per_node ? nullptr : common_change(whole, change)) {
      outline.changes.push_back(*common);
      continue;
    }
    outline.changes.push_back({.name = change.name,
                               .old_value = change.old_value,
                               .reason = "the values differ from node to node, and 'verbose' shows them",
                               .routine = change.routine,
                               .per_node = true,
                               .tidying = change.tidying,
                               .outranks_file = change.outranks_file});
  }
  return outline;
}

}  // namespace

Grouped<Settlement> with_outlines(Grouped<Settlement> nodes) {
  if (nodes.size() <= max_whole_settlements && !has_outlines(nodes)) return nodes;
  std::erase_if(nodes, [](const Group<Settlement>& group) { return group.ranks.empty(); });
  std::stable_sort(nodes.begin(), nodes.end(), [](const auto& a, const auto& b) {
    return std::pair{a.value.outlined, a.ranks.at(0)} < std::pair{b.value.outlined, b.ranks.at(0)};
  });
  Grouped<Settlement> whole;
  Grouped<Settlement> outlines;
  // A node that has reported twice may be in two groups.
  RankSet placed;
  for (const auto& [node, ranks] : nodes) {
    if (!node.outlined && whole.size() < max_whole_settlements) {
      add_to(whole, node, ranks.without(placed));
    } else {
      add_to(outlines, outline_of(node, whole), ranks.without(placed));
    }
    placed.merge(ranks);
  }
  // The outlines usually cover the most nodes, so they come first and are printed first.
  merge_into(outlines, whole);
  return outlines;
}

Verdict with_own_settlement(Verdict verdict, int rank, Settlement own) {
  const Settlement* listed = value_of(verdict.nodes, rank);
  const bool came_late = verdict.verified() && verdict.silent.has(rank);
  if (!came_late && (listed == nullptr || !listed->outlined)) return verdict;
  // Match the other settlements in the verdict, from which the leader has removed the same fields.
  own.advice.clear();
  if (!verdict.verified()) own.changes.clear();
  regroup(verdict.nodes, own, RankSet::of(rank));
  return verdict;
}

bool has_outlines(const Grouped<Settlement>& nodes) {
  return !ranks_where(nodes, [](const Settlement& node) { return node.outlined; }).empty();
}

}  // namespace fabric_check
