// Values with the nodes that share each. Merging is idempotent, so a repeated message changes nothing.
#pragma once

#include <utility>
#include <vector>

#include "core/base/fields.hpp"
#include "core/base/rank_set.hpp"

namespace fabric_check {

template <typename Value>
struct Group {
  Value value;
  RankSet ranks;
  FABRIC_CHECK_FIELDS(Group, value, ranks);
};

template <typename Value>
using Grouped = std::vector<Group<Value>>;

template <typename Value>
void add_to(Grouped<Value>& groups, const Value& value, const RankSet& ranks) {
  if (ranks.empty()) return;
  for (Group<Value>& group : groups) {
    if (group.value == value) return group.ranks.merge(ranks);
  }
  groups.push_back({value, ranks});
}

template <typename Value>
void merge_into(Grouped<Value>& groups, const Grouped<Value>& more) {
  for (const Group<Value>& group : more) add_to(groups, group.value, group.ranks);
}

// Takes the nodes out of their groups, and gives them this value.
template <typename Value>
void regroup(Grouped<Value>& groups, const Value& value, const RankSet& ranks) {
  for (const Group<Value>& group : std::exchange(groups, {})) add_to(groups, group.value, group.ranks.without(ranks));
  add_to(groups, value, ranks);
}

template <typename Value>
RankSet ranks_where(const Grouped<Value>& groups, const auto& holds) {
  RankSet ranks;
  for (const Group<Value>& group : groups) {
    if (holds(group.value)) ranks.merge(group.ranks);
  }
  return ranks;
}

template <typename Value>
Grouped<Value> within(const Grouped<Value>& groups, const RankSet& ranks) {
  Grouped<Value> some;
  for (const Group<Value>& group : groups) add_to(some, group.value, group.ranks.within(ranks));
  return some;
}

template <typename Value>
RankSet ranks_in(const Grouped<Value>& groups) {
  return ranks_where(groups, [](const Value& /*any*/) { return true; });
}

// Null if the node is in no group.
template <typename Value>
const Value* value_of(const Grouped<Value>& groups, int rank) {
  for (const Group<Value>& group : groups) {
    if (group.ranks.has(rank)) return &group.value;
  }
  return nullptr;
}

}  // namespace fabric_check
