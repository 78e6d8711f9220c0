#include "core/decide/switch_blame.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/decide/diagnosis.hpp"

namespace fabric_check {
namespace {

constexpr int most_coincident_nodes = 2;

// A switch, with the job's nodes below it and below each of its children.
struct Branch {
  const Switch* own = nullptr;
  RankSet ranks;
  std::vector<const Branch*> children;

  [[nodiscard]] bool is_left_by(const Meeting& pair) const { return ranks.has(pair.node) != ranks.has(pair.partner); }
  [[nodiscard]] bool carries(const Meeting& pair) const {
    const auto has_both = [&](const Branch* child) {
      return child->ranks.has(pair.node) && child->ranks.has(pair.partner);
    };
    return (ranks.has(pair.node) || ranks.has(pair.partner)) &&
           std::none_of(children.begin(), children.end(), has_both);
  }
};

// The branches by switch name. A switch with none of the job's nodes below it is left out.
std::map<std::string_view, Branch> branches_with(const SwitchTree& tree, const Hosts& hosts) {
  std::map<std::string_view, int> ranks;
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) ranks[hosts[rank]] = static_cast<int>(rank);
  std::map<std::string_view, Branch> branches;
  for (const Switch& one : tree) {
    Branch branch{&one};
    for (const std::string& name : one.children) {
      const auto child = branches.find(name);
      if (child == branches.end()) continue;
      branch.children.push_back(&child->second);
      branch.ranks.merge(child->second.ranks);
    }
    for (const std::string& host : one.children.empty() ? expand_hosts(one.nodes).value_or(Hosts{}) : Hosts{}) {
      if (const auto rank = ranks.find(host); rank != ranks.end()) branch.ranks.insert(rank->second);
    }
    if (!branch.ranks.empty()) branches.emplace(one.name, std::move(branch));
  }
  return branches;
}

bool has_result(const std::vector<Meeting>& pairs, bool passed) {
  return std::any_of(pairs.begin(), pairs.end(), [&](const Meeting& pair) { return pair.passed == passed; });
}

}  // namespace

std::vector<Meeting> probed_pairs(const Job& job, const std::vector<Round>& rounds, const Verdict& verdict) {
  if (!verdict.choice || verdict.choice->fabric == Fabric::tcp) return {};
  const Choice& choice = *verdict.choice;
  // Use a retest, because a loss that was seen once is no evidence against a switch.
  const auto last = std::find_if(rounds.rbegin(), rounds.rend(), [&](const Round& round) {
    const std::optional<Choice>& tried = round.plan.choice;
    return round.plan.purpose == Purpose::retest && tried && tried->attempt == choice.attempt &&
           tried->pkey == choice.pkey && tried->address == choice.address && tried->connects == choice.connects &&
           (!tried->gid_kind || tried->gid_kind == choice.gid_kind);
  });
  if (last == rounds.rend()) return {};
  const RoundView view = view_of(*last, choice);
  const Evidence evidence{job, view, choice};
  const auto is_wholly_cut = [&](const Link& link) {
    return view.has_echoes(*link.result) && !link.result->carries_traffic();
  };
  const bool by_rail = std::none_of(evidence.links.begin(), evidence.links.end(), is_wholly_cut);
  std::vector<Meeting> pairs;
  for (const Link& link : evidence.links) {
    const EdgeResult& result = *link.result;
    if (!view.has_echoes(result)) continue;
    const bool lost_rail = result.has_loss();
    pairs.push_back({link.prober, link.target, by_rail ? !lost_rail : !is_wholly_cut(link), lost_rail});
  }
  return pairs;
}

bool is_partly_cut(const std::vector<Meeting>& pairs) { return has_result(pairs, true) && has_result(pairs, false); }

RankSet nodes_that_pass_with_none(const std::vector<Meeting>& pairs) {
  RankSet failing;
  RankSet passing;
  for (const Meeting& pair : pairs) {
    RankSet& ends = pair.passed ? passing : failing;
    ends.insert(pair.node);
    ends.insert(pair.partner);
  }
  return failing.without(passing);
}

bool dead_nodes_explain(const std::vector<Meeting>& pairs) {
  const RankSet dead = nodes_that_pass_with_none(pairs);
  return dead.size() <= most_coincident_nodes && std::all_of(pairs.begin(), pairs.end(), [&](const Meeting& pair) {
           return pair.passed || dead.has(pair.node) || dead.has(pair.partner);
         });
}

std::vector<SwitchSuspect> suspect_switches(const SwitchTree& tree, const Hosts& hosts,
                                            const std::vector<Meeting>& pairs) {
  if (!is_partly_cut(pairs)) return {};
  const std::map<std::string_view, Branch> branches = branches_with(tree, hosts);
  std::vector<SwitchSuspect> suspects;
  for (const Switch& one : tree) {
    const auto found = branches.find(one.name);
    if (found == branches.end()) continue;
    const Branch& branch = found->second;
    const auto fits = [&](bool (Branch::*cuts)(const Meeting&) const) {
      return std::all_of(pairs.begin(), pairs.end(),
                         [&](const Meeting& pair) { return pair.passed != (branch.*cuts)(pair); });
    };
    if (!fits(&Branch::is_left_by) && !fits(&Branch::carries)) continue;
    const bool is_top = branch.ranks.size() == std::ssize(hosts) && !branch.children.empty();
    suspects.push_back({&one, branch.ranks, is_top ? branch.children.front()->own->nodes : one.nodes});
  }
  return suspects;
}

std::vector<SwitchSuspect> switches_in_doubt(const SwitchTree& tree, const Hosts& hosts, std::vector<Meeting> pairs,
                                             int node) {
  const auto fitting_own_losses = [&](std::vector<Meeting> some) {
    std::erase_if(some, [&](const Meeting& pair) { return !pair.passed && pair.node != node && pair.partner != node; });
    return suspect_switches(tree, hosts, some);
  };
  std::vector<SwitchSuspect> doubts = fitting_own_losses(pairs);

  // Another node may be dead for its own reasons while a switch fails. That node's losses say nothing about the switch,
  // and may hide the loss of a single rail. So look again without the other dead nodes.
  const RankSet dead = nodes_that_pass_with_none(pairs);
  const RankSet others = dead.without(RankSet::of(node));
  if (others.empty()) return doubts;
  std::erase_if(pairs, [&](const Meeting& pair) { return others.has(pair.node) || others.has(pair.partner); });
  for (Meeting& pair : pairs) pair.passed = pair.passed && (dead.has(node) || !pair.lost_rail);
  for (const SwitchSuspect& one : fitting_own_losses(pairs)) {
    if (std::ranges::count(doubts, one.suspect, &SwitchSuspect::suspect) == 0) doubts.push_back(one);
  }
  return doubts;
}

const Switch* leaf_of(const SwitchTree& tree, const std::string& node) {
  const auto leaf = std::ranges::find_if(tree, [&](const Switch& one) {
    return one.children.empty() && contains(expand_hosts(one.nodes).value_or(Hosts{}), node);
  });
  return leaf == tree.end() ? nullptr : &*leaf;
}

bool crosses(const Hosts& hosts, const std::string& side) {
  const Hosts listed = expand_hosts(side).value_or(Hosts{});
  const std::set<std::string_view> near{listed.begin(), listed.end()};
  const auto count =
      std::count_if(hosts.begin(), hosts.end(), [&](const std::string& host) { return near.contains(host); });
  return count > 0 && count < std::ssize(hosts);
}

}  // namespace fabric_check
