#include "core/duties/telling.hpp"

#include "core/base/text.hpp"
#include "core/policy/incidents/claims.hpp"
#include "core/policy/records/comment.hpp"

namespace fabric_check {
namespace {

// slurmd runs the health check on all nodes at once, and a job's prologs end together.
constexpr std::chrono::milliseconds wait_for_other_marks{3000};
// The nodes spread their looks over this time, so that most find a claim and need not fetch the node table.
constexpr std::chrono::milliseconds turns_to_look{3000};
constexpr std::chrono::seconds wait_for_rivals{1};
constexpr std::chrono::seconds telling_patience{20};
constexpr int most_claim_attempts = 3;

Marks claims_on(const PoolNode& keeper) { return marks_of_kind(keeper.marks(), marks::incident); }

Result<std::string> keeper_of_claims(Controller& controller) {
  return controller.partitions("").and_then([](const std::map<std::string, Hosts>& partitions) -> Result<std::string> {
    for (const auto& [name, nodes] : partitions) {
      if (!nodes.empty()) return nodes.front();
    }
    return tl::unexpected(std::string{"no partition has a node"});
  });
}

class Telling {
 public:
  Telling(const Duty& duty, std::string keeper)
      : duty_(duty), controller_(*duty.controller), keeper_(std::move(keeper)) {}

  // An error means that nothing is known of the other nodes.
  Result<> run(const std::vector<Notice>& lost_rails) {
    const Result<PoolNode> own = controller_.load_node(duty_.node);
    const Result<PoolNode> keeper =
        own.and_then([&](const PoolNode& /*own*/) { return controller_.load_node(keeper_); });
    if (!keeper) return tl::unexpected(keeper.error());
    const std::vector<Symptom> recent = recent_losses(*own, duty_.own->wall_clock());
    const auto is_recent = [&](const Notice& lost) {
      return std::ranges::count(recent, lost.part, &Symptom::port) > 0;
    };
    const bool is_all_said = std::ranges::all_of(lost_rails, is_recent) &&
                             are_all_claimed(recent, claims_on(*keeper)) &&
                             (!recent.empty() || !awaits_budget_claim(*own, claims_on(*keeper)));
    if (told_.empty() && is_all_said) return {};

    return controller_.load_pool().map([&](const std::vector<PoolNode>& pool) {
      const std::vector<Incident> incidents = find_incidents(pool, duty_.config.max_drained, controller_.switch_tree());
      for (const Notice& lost : lone_losses(lost_rails, *own, incidents)) controller_.notify(lost);
      const Marks standing = end_what_is_over(with_own_claims(claims_on(*keeper)), pool);
      std::vector<DueNotice> due = unclaimed(*own, pool, incidents, standing);
      for (int attempt = 0; attempt < most_claim_attempts && !due.empty(); ++attempt) due = claim(std::move(due));
      duty_.own->update_history([&](History history) {
        // Another hook of this node may be running `tell_site` too, so keep the entries that it has added.
        std::erase_if(history.told_incidents, [&](const Mark& one) { return contains(told_at_first_, one); });
        std::ranges::copy(told_, std::back_inserter(history.told_incidents));
        return history;
      });
    });
  }

 private:
  // Returns whether the keeper's marks were changed.
  bool change_marks(const std::function<void(Marks&)>& change) {
    const Result<PoolNode> keeper = controller_.load_node(keeper_);
    if (!keeper) return false;
    Comment comment = Comment::parse(keeper->comment);
    change(comment.marks);
    return comment.marks != keeper->marks() && controller_.set_node_comment(keeper_, comment.text(), std::nullopt);
  }

  // Writes this node's claims again if they are missing, because somebody may have overwritten the keeper's Comment.
  Marks with_own_claims(Marks claims) {
    for (Mark own : told_) {
      own.subject = duty_.node;
      if (std::ranges::any_of(claims, [&](const Mark& claim) { return are_rivals(claim, own); })) continue;
      change_marks([&](Marks& marks) { marks.push_back(own); });
      claims.push_back(own);
    }
    return claims;
  }

  // Returns the claims that remain. Maintenance neither begins nor ends an incident.
  Marks end_what_is_over(Marks claims, std::vector<PoolNode> pool) {
    for (PoolNode& node : pool) node.under_maintenance = false;
    const std::vector<Incident> incidents =
        claims.empty() ? std::vector<Incident>{} : find_incidents(pool, duty_.config.max_drained, {});
    for (const Mark& claim : Marks{claims}) {
      if (!is_over(claim, pool, incidents) || !change_marks([&](Marks& marks) { std::erase(marks, claim); })) continue;
      std::erase(claims, claim);
      const auto own = std::ranges::find_if(told_, [&](const Mark& told) { return are_rivals(told, claim); });
      if (const auto notice = end_notice(claim, own == told_.end() ? "" : own->subject, pool))
        controller_.notify(*notice);
    }
    std::erase_if(told_, [&](const Mark& told) {
      return std::ranges::none_of(claims, [&](const Mark& claim) { return are_rivals(told, claim); });
    });
    return claims;
  }

  // Slurm cannot change a comment atomically, so the claim that is still there after a moment wins. Returns the notices
  // whose claims an unrelated write has undone, so that the caller can claim them again.
  std::vector<DueNotice> claim(std::vector<DueNotice> due) {
    const auto has_rival = [](const DueNotice& one, const Marks& marks) {
      return std::ranges::any_of(marks_of_kind(marks, marks::incident),
                                 [&](const Mark& other) { return are_rivals(other, one.claim); });
    };
    const bool has_written = change_marks([&](Marks& marks) {
      std::erase_if(due, [&](const DueNotice& one) { return has_rival(one, marks); });
      for (const DueNotice& one : due) marks.push_back(one.claim);
    });
    if (!has_written) return due;
    controller_.sleep_for(wait_for_rivals);
    const Marks claims = claims_on(controller_.load_node(keeper_).value_or(PoolNode{}));
    for (const DueNotice& one : due) {
      if (!contains(claims, one.claim)) continue;
      controller_.notify(one.notice);
      told_.emplace_back(one.claim).subject = one.notice.nodes;
    }
    std::erase_if(due, [&](const DueNotice& one) { return has_rival(one, claims); });
    return due;
  }

  const Duty& duty_;
  Controller& controller_;
  std::string keeper_;
  Marks told_at_first_ = duty_.own->history().told_incidents;
  Marks told_ = told_at_first_;
};

}  // namespace

void tell_site(const Duty& duty, const std::vector<Notice>& lost_rails) {
  Controller& controller = *duty.controller;
  const std::chrono::milliseconds turn{std::hash<std::string>{}(duty.node) % turns_to_look.count()};
  controller.sleep_for(wait_for_other_marks + turn);
  const Result<> told = duty.ask_controller(controller.now() + telling_patience, [duty, lost_rails] {
    return keeper_of_claims(*duty.controller).and_then([&](const std::string& keeper) {
      return Telling{duty, keeper}.run(lost_rails);
    });
  });
  if (told) return;
  duty.own->log("cannot tell whether there is an incident: " + told.error());
  for (const Notice& lost : lost_rails) controller.notify(lost);
}

}  // namespace fabric_check
