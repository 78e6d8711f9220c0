#include "core/site/node_groups.hpp"

#include <fmt/format.h>

#include <set>

#include "core/base/tally.hpp"
#include "core/base/text.hpp"

namespace fabric_check {
namespace {

using NodeSet = std::vector<const SurveyedNode*>;

bool has_rail(const NodeShape& shape, const SurveyedPort& rail) {
  const SurveyedPort* own = find_port(shape.rails, rail.label);
  return own != nullptr && own->make == rail.make;
}

bool has_all_rails_of(const NodeShape& shape, const NodeShape& other) {
  return std::ranges::all_of(other.rails, [&](const SurveyedPort& rail) { return has_rail(shape, rail); });
}

std::ptrdiff_t count_active_rails(const NodeShape& shape) {
  return std::ranges::count_if(shape.rails, &SurveyedPort::active);
}

bool are_identical(const NodeShape& one, const NodeShape& other) {
  if (one.fabric != other.fabric || one.rails.size() != other.rails.size()) return false;
  // Ethernet or TCP may be only what is left to a node whose other ports are down.
  const bool may_be_fallback = traits_of(one.fabric).is_on_ip() && count_active_rails(one) == std::ssize(one.rails) &&
                               count_active_rails(other) == std::ssize(other.rails);
  return has_all_rails_of(one, other) && (!may_be_fallback || may_be_in_outage(one) == may_be_in_outage(other));
}

// Those with the most rails come first, and of those the largest.
std::vector<NodeSet> identical_nodes(const std::vector<SurveyedNode>& nodes) {
  std::vector<NodeSet> sets;
  for (const SurveyedNode& node : nodes) {
    const auto own =
        std::ranges::find_if(sets, [&](const NodeSet& set) { return are_identical(set.front()->shape, node.shape); });
    (own == sets.end() ? sets.emplace_back() : *own).push_back(&node);
  }
  std::ranges::stable_sort(sets, std::greater{}, [](const NodeSet& set) {
    return std::pair{set.front()->shape.rails.size(), set.size()};
  });
  return sets;
}

// How many of the norm's rails a node has no card for. Another card may have the rail's name.
std::size_t count_absent_rails(const NodeShape& shape, const NodeShape& norm) {
  return std::ranges::count_if(norm.rails, [&](const SurveyedPort& rail) {
    const SurveyedPort* other = find_port(shape.others, rail.label);
    return !has_rail(shape, rail) && (other == nullptr || other->active() || other->make != rail.make);
  });
}

// Whether `few` are more likely damaged nodes of the sort of `many` than a sort of their own.
bool look_damaged(const NodeSet& few, const NodeSet& many) {
  const NodeShape& own = few.front()->shape;
  const NodeShape& norm = many.front()->shape;
  const auto is_of_norms_make = [&](const SurveyedPort& rail) {
    return std::ranges::count(norm.rails, rail.make, &SurveyedPort::make) > 0;
  };
  const bool is_same_in_slurm =
      std::ranges::find_first_of(few, many, {}, &SurveyedNode::slurm_kind, &SurveyedNode::slurm_kind) != few.end();
  if (!is_same_in_slurm || own.rails.size() >= norm.rails.size()) return false;
  if (!own.rails.empty() && (own.fabric != norm.fabric || !std::ranges::all_of(own.rails, is_of_norms_make)))
    return false;
  // Many sites have nodes with half the cards of others. Few have nodes with seven cards beside nodes with eight.
  const bool lacks_little = 2 * own.rails.size() > norm.rails.size() || count_absent_rails(own, norm) == 0;
  if (lacks_little) return few.size() == 1 || (many.size() > 1 && 2 * many.size() >= few.size());
  const std::size_t least_ratio = own.rails.empty() ? 2 : 4;
  return many.size() > 1 && (few.size() == 1 || least_ratio * few.size() <= many.size());
}

// A lost card renumbers the devices after it, so the group's names could select a storage port. And a node with no
// such cards at all may be built so, and must not be drained for that.
bool may_share_settings(const NodeShape& shape, const NodeShape& norm) {
  const auto is_taken_for_rail = [&](const SurveyedPort& port) {
    return port.active() && find_port(norm.rails, port.label) != nullptr;
  };
  return has_all_rails_of(norm, shape) && std::ranges::none_of(shape.others, is_taken_for_rail) &&
         2 * count_absent_rails(shape, norm) <= norm.rails.size();
}

// Empty if nothing is.
std::string what_is_odd(const NodeShape& shape, const NodeGroup& group) {
  std::map<std::string, std::vector<std::string>> ports;  // By what is odd about them.
  std::size_t lost = 0;
  for (const SurveyedPort& rail : group.shape.rails) {
    const SurveyedPort* own = find_port(shape.rails, rail.label);
    if (own == nullptr) own = find_port(shape.others, rail.label);
    if (own == nullptr || !own->active()) {
      ports[own == nullptr ? "missing" : "not Active"].push_back(rail.label);
      ++lost;
    } else if (own->rate_gbps != group.rate_gbps) {
      ports[fmt::format("at {:g} Gb/s, and not {:g}", own->rate_gbps, group.rate_gbps)].push_back(rail.label);
    }
  }
  std::vector<std::string> parts;
  parts.reserve(ports.size() + 1);
  for (const auto& [what, labels] : ports)
    parts.push_back(fmt::format("{} {} {}", join(labels, ", "), labels.size() == 1 ? "is" : "are", what));
  if (2 * lost > group.shape.rails.size()) parts.emplace_back("\"enforce\" would drain it");
  return join(parts, "; ");
}

NodeGroup make_group(const NodeSet& identical, NodeSet damaged) {
  const auto active_rails = [](const SurveyedNode* node) { return count_active_rails(node->shape); };
  NodeGroup group{.shape = std::ranges::max(identical, {}, active_rails)->shape};
  Tally<double> rates;
  for (const SurveyedNode* node : identical) {
    for (const SurveyedPort& rail : node->shape.rails) {
      if (rail.active()) rates.add(rail.rate_gbps, RankSet::of(0));
    }
  }
  group.rate_gbps = rates.usual();
  NodeSet all = std::move(damaged);
  all.insert(all.end(), identical.begin(), identical.end());
  std::ranges::sort(all, natural_less, &SurveyedNode::name);
  for (const SurveyedNode* node : all) {
    group.hosts.push_back(node->name);
    if (const std::string odd = what_is_odd(node->shape, group); !odd.empty())
      group.oddities[odd].push_back(node->name);
  }
  return group;
}

std::string rails_in_words(const NodeShape& shape) {
  if (shape.rails.empty()) return "no RDMA port that works";
  return fmt::format("{} {} rail{}", shape.rails.size(), name_of(shape.fabric), shape.rails.size() == 1 ? "" : "s");
}

}  // namespace

Hosts NodeGroup::ordinary_hosts() const {
  std::set<std::string> odd;
  for (const auto& [what, names] : oddities) odd.insert(names.begin(), names.end());
  Hosts ordinary = hosts;
  std::erase_if(ordinary, [&](const std::string& name) { return odd.contains(name); });
  return ordinary;
}

NodeGroups group_nodes(const std::vector<SurveyedNode>& nodes) {
  struct Sort {
    NodeSet identical;
    NodeSet damaged;
  };
  NodeGroups result;
  std::vector<Sort> sorts;
  for (const NodeSet& set : identical_nodes(nodes)) {
    Sort* host = nullptr;
    for (Sort& sort : sorts) {
      if (look_damaged(set, sort.identical) && (host == nullptr || sort.identical.size() > host->identical.size()))
        host = &sort;
    }
    if (host == nullptr) {
      sorts.push_back({set});
      continue;
    }
    const NodeShape& norm = host->identical.front()->shape;
    for (const SurveyedNode* node : set) {
      if (may_share_settings(node->shape, norm)) {
        host->damaged.push_back(node);
      } else {
        const std::string what = fmt::format("has {}, where {} has {}", rails_in_words(node->shape),
                                             host->identical.front()->name, rails_in_words(norm));
        result.left_out[what].push_back(node->name);
      }
    }
  }
  for (const Sort& sort : sorts) {
    const SurveyedNode& first = *sort.identical.front();
    if (sort.identical.size() + sort.damaged.size() > 1) {
      result.groups.push_back(make_group(sort.identical, sort.damaged));
    } else {
      result.left_out[fmt::format("has {}, and no other node is identical", rails_in_words(first.shape))].push_back(
          first.name);
    }
  }
  return result;
}

}  // namespace fabric_check
