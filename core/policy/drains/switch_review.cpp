#include "core/policy/drains/switch_review.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/traffic/traffic.hpp"
#include "core/policy/drains/drain_lock.hpp"
#include "core/policy/drains/weights.hpp"
#include "core/policy/records/comment.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_mates_looked_up = 16;
constexpr Share pair_share{40};  // The share of the review's time that each of the two tests gets.

// The keeper holds a switch's mark in its Comment. All jobs must look in the same place, so the keeper is the first
// node of `side` that the controller knows.
Result<PoolNode> load_keeper(const std::string& side, Controller& controller) {
  Hosts hosts = expand_hosts(side).value_or(Hosts{});
  hosts.resize(std::min(hosts.size(), max_mates_looked_up));
  Result<PoolNode> keeper = tl::unexpected(std::string{"the switch has no node"});
  for (auto host = hosts.begin(); host != hosts.end() && !keeper; ++host) keeper = controller.load_node(*host);
  return keeper;
}

bool has_mark_of(const std::string& comment, const std::string& name) {
  const Marks suspects = marks_of_kind(Comment::parse(comment).marks, marks::suspect);
  return std::any_of(suspects.begin(), suspects.end(), [&](const Mark& mark) { return mark.port == name; });
}

bool is_marked(const SwitchSuspect& one, Controller& controller) {
  const Result<PoolNode> keeper = load_keeper(one.side, controller);
  return keeper && has_mark_of(keeper->comment, one.suspect->name);
}

// A setting that differs on one rack cuts the same pairs as a fault of that rack's switch.
bool has_other_cause(const Verdict& verdict) {
  const auto is_cause = [](const Finding& finding) {
    return checks::pkey_mismatch.made(finding) || checks::gid_mismatch.made(finding) ||
           checks::subnets_differ.made(finding);
  };
  return !ranks_where(verdict.findings, is_cause).empty();
}

bool tells_of_loss(const Finding& finding) { return is_lost_echo(finding) || checks::rail_left_out.made(finding); }

// The nodes that would be marked or drained for lost echoes, if no switch were the cause.
RankSet silent_suspects(const Verdict& verdict) {
  return ranks_where(verdict.sightings,
                     [](const Sighting& seen) { return is_lost_echo(seen.finding) && seen.twice && !seen.excuse; });
}

SwitchFindings all_in_doubt(const Verdict& verdict) {
  SwitchFindings findings;
  for (const int rank : silent_suspects(verdict).list()) findings.in_doubt.try_emplace(rank);
  return findings;
}

std::vector<std::string> names_of_switches(const std::vector<SwitchSuspect>& suspects) {
  std::vector<std::string> names;
  names.reserve(suspects.size());
  for (const SwitchSuspect& one : suspects) names.push_back(one.suspect->name);
  return names;
}

class Reviewing {
 public:
  Reviewing(const SwitchReview& review, Controller& controller, ActionLog& actions, Time deadline)
      : review_(review),
        controller_(controller),
        actions_(actions),
        pair_time_(pair_share.of(deadline - controller.now())) {}

  SwitchFindings run() {
    const std::vector<SwitchSuspect> suspects = suspect_switches(tree_, hosts_, pairs_);
    if (!suspects.empty() && !dead_nodes_explain(pairs_)) return name(suspects);

    SwitchFindings findings;
    bool may_test = review_.may_test && !review_.observing;
    for (const int rank : silent_suspects(review_.verdict).list()) {
      std::vector<SwitchSuspect> doubts = switches_in_doubt(tree_, hosts_, pairs_, rank);
      for (const SwitchSuspect& one : doubts) {
        if (is_marked(one, controller_)) return name({one});
      }
      // There is time to run tests for only one node.
      if (!doubts.empty() && std::exchange(may_test, false)) {
        const bool leaf_is_cut_off = test_with_idle_mate(rank);
        doubts = switches_in_doubt(tree_, hosts_, pairs_, rank);
        if (leaf_is_cut_off) return name(doubts);
      }
      if (!doubts.empty())
        findings.in_doubt[rank] = doubts.front().suspect->noun() + " " + join(names_of_switches(doubts), " or ");
    }
    return findings;
  }

 private:
  // Tests an idle node on the silent node's leaf, and adds the passing pair to `pairs_`. Returns true if the idle node
  // reaches the silent node, but not a node that passed the check.
  bool test_with_idle_mate(int silent) {
    const std::optional<std::string> mate = idle_mate_of(hosts_[silent]);
    if (!mate) return false;
    const int outside = std::ranges::find_if(pairs_, &Meeting::passed)->node;
    const int witness = static_cast<int>(hosts_.size());
    hosts_.push_back(*mate);
    if (passes(witness, outside)) {
      pairs_.push_back({witness, outside, true});
      return false;
    }
    // A test that did not pass may only have been slow, so only a pass counts as evidence.
    if (!passes(witness, silent)) return false;
    pairs_.push_back({witness, silent, true});
    return true;
  }

  std::optional<std::string> idle_mate_of(const std::string& silent) {
    const Switch* leaf = leaf_of(tree_, silent);
    Hosts mates = leaf == nullptr ? Hosts{} : expand_hosts(leaf->nodes).value_or(Hosts{});
    std::erase_if(mates, [&](const std::string& node) { return contains(hosts_, node); });
    mates.resize(std::min(mates.size(), max_mates_looked_up));
    for (const std::string& name : mates) {
      const Result<PoolNode> node = controller_.load_node(name);
      if (node && node->is_idle_and_healthy()) return name;
    }
    return std::nullopt;
  }

  bool passes(int first, int second) {
    const Verdict verdict =
        controller_.test({hosts_[first], hosts_[second]}, Reserve::no, controller_.now() + pair_time_);
    return verdict.verified() && verdict.choice && verdict.choice->fabric != Fabric::tcp &&
           ranks_where(verdict.findings, is_lost_echo).empty();
  }

  SwitchFindings name(const std::vector<SwitchSuspect>& suspects) {
    // No single switch fits, but the nodes are not at fault either.
    if (suspects.empty()) return all_in_doubt(review_.verdict);
    RankSet behind;
    for (const SwitchSuspect& one : suspects)
      behind.merge(one.behind.within(RankSet::all(static_cast<int>(review_.hosts.size()))));
    const Finding finding = suspect_switch(suspects.front().suspect->noun(), names_of_switches(suspects),
                                           review_.verdict.verified() ? Severity::warning : Severity::error);
    if (suspects.size() > 1) return {Group<Finding>{finding, behind}};
    const SwitchSuspect& only = suspects.front();
    const Mark mark{std::string{marks::suspect}, review_.time, finding.code, only.suspect->name, only.side};
    if (!is_marked(only, controller_)) record(mark, finding, review_.hosts[behind.at(0)]);
    return {Group<Finding>{finding, behind}, mark};
  }

  void record(const Mark& mark, const Finding& finding, const std::string& own_node) {
    // Several jobs may find the switch at once, and only one should report it. A job that does not get the lock leaves
    // the mark to another job.
    DrainLock lock{controller_};
    if (!review_.observing && !lock.try_lock(own_node).value_or(true)) return;
    const Result<PoolNode> keeper = load_keeper(mark.subject, controller_);
    if (!keeper || has_mark_of(keeper->comment, mark.port)) return;
    Comment comment = Comment::parse(keeper->comment);
    comment.marks.push_back(mark);
    if (!actions_.succeeded(controller_.set_node_comment(keeper->name, comment.text(), std::nullopt))) return;
    actions_.record(fmt::format("marked switch {} as suspect", mark.port));
    controller_.notify({NoticeKind::suspect_switch, mark.subject, mark.code, mark.port, finding.message});
    if (!review_.observing) actions_.succeeded(set_last_for_switch(mark.subject, true, controller_));
  }

  const SwitchReview& review_;
  Controller& controller_;
  ActionLog& actions_;
  Duration pair_time_;
  SwitchTree tree_ = controller_.switch_tree();
  Hosts hosts_ = review_.hosts;  // A test adds its idle node to `hosts_` and `pairs_`.
  std::vector<Meeting> pairs_ = review_.pairs;
};

}  // namespace

Switches SwitchFindings::state_for(int rank) const {
  if (at_fault) return Switches::at_fault;
  return in_doubt.contains(rank) ? Switches::in_doubt : Switches::cleared;
}

std::string SwitchFindings::lookalike_for(int rank) const {
  const auto doubt = in_doubt.find(rank);
  if (doubt == in_doubt.end()) return "";
  return doubt->second.empty() ? "a switch" : doubt->second;
}

Verdict SwitchFindings::added_to(Verdict verdict) const {
  if (!at_fault) return verdict;
  for (auto& [finding, ranks] : verdict.findings) {
    if (tells_of_loss(finding)) finding.severity = Severity::note;
  }
  verdict.findings.insert(verdict.findings.begin(), *at_fault);
  verdict.suspect_switch = mark;
  return verdict;
}

SwitchFindings review_switches(const SwitchReview& review, const std::shared_ptr<Controller>& controller,
                               const std::shared_ptr<ActionLog>& actions, Time by) {
  const Verdict& verdict = review.verdict;
  const auto is_reported = [](const Finding& finding) {
    return finding.severity != Severity::note && tells_of_loss(finding);
  };
  if (!is_partly_cut(review.pairs) || ranks_where(verdict.findings, is_reported).empty() || has_other_cause(verdict))
    return {};
  if (dead_nodes_explain(review.pairs) && silent_suspects(verdict).empty()) return {};
  const auto findings = std::make_shared<SwitchFindings>();
  if (controller->run_until(by, [=] { *findings = Reviewing{review, *controller, *actions, by}.run(); }))
    return *findings;
  actions->record("gave up on looking for a switch at fault");
  return all_in_doubt(verdict);
}

bool clears_switch(const Mark& suspect, const Verdict& verdict, const Hosts& hosts) {
  const auto is_doubt = [](const Finding& finding) {
    return tells_of_loss(finding) || checks::switch_suspect.made(finding) || checks::port_not_probed.made(finding);
  };
  return verdict.verified() && verdict.choice && verdict.choice->fabric != Fabric::tcp &&
         ranks_where(verdict.findings, is_doubt).empty() && crosses(hosts, suspect.subject);
}

bool take_back_suspicion(const Mark& suspect, Controller& controller) {
  const Result<PoolNode> keeper = load_keeper(suspect.subject, controller);
  if (!keeper) return false;
  Comment comment = Comment::parse(keeper->comment);
  const auto is_it = [&](const Mark& mark) { return mark.kind == marks::suspect && mark.port == suspect.port; };
  // Remove the mark last, so that a later check retries whatever is left undone.
  return std::erase_if(comment.marks, is_it) == 0 ||
         (set_last_for_switch(suspect.subject, false, controller) &&
          controller.set_node_comment(keeper->name, comment.text(), std::nullopt));
}

}  // namespace fabric_check
