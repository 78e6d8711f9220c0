#include "core/policy/jobs/refusing.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/decide/site_policy.hpp"
#include "core/policy/jobs/disposal.hpp"
#include "core/policy/jobs/following.hpp"
#include "core/policy/jobs/refusal_count.hpp"
#include "core/policy/jobs/requeueing.hpp"

namespace fabric_check {
namespace {

class Refusing {
 public:
  Refusing(const Refusal& refusal, JobRecord own, JobRecord leader, Controller& controller, ActionLog& actions)
      : refusal_(refusal),
        own_(std::move(own)),
        leader_(std::move(leader)),
        controller_(controller),
        actions_(actions) {}

  void run() {
    // Take the job off its nodes first. The search for other nodes takes many calls, and only affects how soon the job
    // restarts.
    const Fate fate = dispose(circumstances_).fate;
    if (fate == Fate::fail) return fail();
    if (!refusal_.observing() && !requeueing_.requeue(fate == Fate::hold)) return;
    if (fate == Fate::hold) return hold();

    const Hosts shunned = shunned_nodes();
    const Replacements replacements = find_replacements(controller_, own_, shunned, most_replaced());
    // Exclude nothing after the deadline: the nodes would not hear of the exclusion, and so would never lift it.
    const Hosts excluded =
        controller_.now() < refusal_.deadline ? exclusions_for(own_, shunned, replacements) : Hosts{};
    circumstances_.would_run_elsewhere =
        replacements.suffice || (replacements.in_service.empty() && !at_fault_.empty());
    const Disposal disposal = dispose(circumstances_);
    const std::string summary = fmt::format("the job (refusal {}{}{})", circumstances_.refusal,
                                            excluded.empty() ? "" : ", excluding ", fold_hosts(excluded));
    if (refusal_.observing()) return actions_.record("would requeue " + summary);

    keep_place(disposal, excluded, replacements);
    actions_.record("requeued " + summary +
                    (disposal.fate == Fate::wait
                         ? fmt::format("; it waits for a repair, or {} s", wait_of(disposal).count())
                         : ""));
  }

 private:
  [[nodiscard]] bool script_may_have_begun() const {
    // Slurm holds the script back only for the first component's prologs, which may end at any moment.
    if (own_.leader != refusal_.job) return true;
    // slurmd holds a script back until its own node's prolog ends. If that node took part in the check, its prolog is
    // still waiting for this verdict.
    const auto rank = rank_of(refusal_.hosts, leader_.batch_host);
    if (rank && !verdict_.silent.has(*rank)) return false;
    const bool matters = leader_.batch && !leader_.requeueable;
    return !matters || controller_.runs_script(leader_.batch_host, refusal_.job).value_or(true);
  }

  [[nodiscard]] JobNotes notes(bool requeued) const {
    return with_refusal(count_, own_.queued, refusal_.cause, refusal_marks(verdict_, refusal_.hosts, refusal_.time),
                        requeued);
  }

  [[nodiscard]] std::chrono::seconds wait_of(const Disposal& disposal) const {
    return std::max(disposal.wait, limits_.safe_wait());
  }

  void hold() {
    const std::string summary = fmt::format("the job (refusal {}, held)", circumstances_.refusal);
    if (refusal_.observing()) return actions_.record("would requeue " + summary);
    // Releasing the hold will unpin the priority, so drop the pin's mark and restore the nice value now.
    const JobNotes held = with_hold(with_pin(notes(true), std::nullopt), own_.queued);
    actions_.succeeded(
        controller_.update_job(refusal_.job, {.admin_comment = held.text(), .nice = pinned_nice(count_.notes)}));
    actions_.set_requeue({}, own_part(held));
    actions_.record("requeued " + summary);
    const Mark first = refusal_marks(verdict_, refusal_.hosts, refusal_.time).at(0);
    controller_.notify({NoticeKind::held, first.subject, first.code, first.port, refusal_.cause});
  }

  [[nodiscard]] std::size_t most_replaced() const {
    if (circumstances_.is_own_request) return 0;
    if (verdict_.suspect_switch) return max_replaced_behind_switch;
    return is_outage(actions_.added_to(verdict_)) ? 0 : max_replaced_nodes;
  }

  [[nodiscard]] Hosts shunned_nodes() const {
    Hosts named = hosts_of(refusal_.hosts, at_fault_);
    if (!verdict_.suspect_switch || named.size() == refusal_.hosts.size()) return named;
    return expand_hosts(verdict_.suspect_switch->subject).value_or(named);
  }

  // The rank that is to end the job's wait. Choose the node that is most likely to see the repair.
  [[nodiscard]] int keeper(const Replacements& replacements) const {
    const RankSet degraded = ranks_where(verdict_.findings, is_lost_rail);
    if (circumstances_.is_own_request && !degraded.empty()) return degraded.at(0);
    const std::string in_service = replacements.in_service.empty() ? "" : replacements.in_service.front();
    return rank_of(refusal_.hosts, in_service).value_or(at_fault_.empty() ? 0 : at_fault_.at(0));
  }

  void keep_place(const Disposal& disposal, const Hosts& excluded, const Replacements& replacements) {
    const bool waits = disposal.fate == Fate::wait;
    Requeueing::Restart restart{.pins = disposal.keeps_place && requeueing_.is_whole() && !pinned_nice(count_.notes),
                                .excluded = excluded};
    restart.notes = restart.pins ? with_pin(notes(true), own_.nice) : notes(true);
    if (waits) restart.wait = wait_of(disposal);
    if (!waits && requeueing_.is_whole() && replacements.suffice) {
      const RankSet everyone = RankSet::all(static_cast<int>(refusal_.hosts.size()));
      restart.kept_nodes = replacements.idle;
      std::ranges::move(hosts_of(refusal_.hosts, everyone.without(at_fault_)), std::back_inserter(restart.kept_nodes));
    }
    // Record the exclusion first. The nodes must know of it even if the controller answers too late.
    actions_.set_requeue({waits, fold_hosts(excluded), keeper(replacements)}, own_part(restart.notes));
    requeueing_.arrange(restart);
  }

  void fail() {
    if (refusal_.observing()) return actions_.record("would fail the job, which cannot be requeued");
    actions_.succeeded(controller_.update_job(refusal_.job, {.admin_comment = notes(false).text()}));
    if (actions_.succeeded(controller_.fail_job(own_.leader, refusal_.notice)))
      actions_.record("failed the job, which cannot be requeued");
  }

  const Refusal& refusal_;
  const JobRecord own_;
  const JobRecord leader_;
  Controller& controller_;
  ActionLog& actions_;
  const Verdict& verdict_ = refusal_.verdict;
  const RankSet at_fault_ = nodes_at_fault(verdict_);
  const RefusalCount count_ = count_refusals(own_.queued, refusal_.kept_notes);
  const RestartLimits limits_ = controller_.restart_limits();
  const Requeueing requeueing_{own_, leader_, unattended_begin(limits_, refusal_.time), controller_, actions_};
  Circumstances circumstances_{.batch = leader_.batch,
                               .requeueable = leader_.requeueable,
                               .script_may_have_begun = script_may_have_begun(),
                               .repair_would_help = would_repair_help(verdict_),
                               .is_own_request = is_own_request(verdict_),
                               .refusal = count_.in_a_row + 1};
};

}  // namespace

void refuse_job(const Refusal& refusal, Controller& controller, ActionLog& actions) {
  const Result<JobRecord> own = controller.load_job(refusal.job);
  const Result<JobRecord> leader = own && own->leader != refusal.job ? controller.load_job(own->leader) : own;
  if (!leader) return actions.record("not requeued: " + leader.error());
  if (!own->running) return actions.record("not requeued: the job is not running any more");
  Refusing{refusal, *own, *leader, controller, actions}.run();
}

}  // namespace fabric_check
