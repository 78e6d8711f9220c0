#include "core/policy/jobs/refusing.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/decide/site_policy.hpp"
#include "core/policy/jobs/disposal.hpp"
#include "core/policy/jobs/following.hpp"
#include "core/policy/jobs/refusal_count.hpp"
#include "core/policy/jobs/replacements.hpp"

namespace fabric_check {
namespace {

// More than this is an outage, from which no exclusion leads away, unless one switch explains it.
constexpr std::size_t max_replaced_nodes = 8;
constexpr std::size_t max_replaced_behind_switch = 64;

class Refusing {
 public:
  Refusing(const Refusal& refusal, JobRecord own, JobRecord leader, Controller& controller, ActionLog& actions)
      : refusal_(refusal),
        own_(std::move(own)),
        leader_(std::move(leader)),
        controller_(controller),
        actions_(actions) {}

  void run() {
    // Where the job runs next bears only on how soon it does, and takes many calls. So the job leaves its nodes first.
    const Fate fate = dispose(circumstances_).fate;
    if (fate == Fate::fail) return fail();
    if (!refusal_.observing() && !requeue(fate)) return;
    if (fate == Fate::hold) return hold();

    const Hosts shunned = shunned_nodes();
    const Replacements replacements = find_replacements(controller_, own_, shunned, most_replaced());
    const Hosts excluded = exclusions(shunned, replacements);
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
    // The first component's prologs may end at any moment.
    if (own_.leader != refusal_.job) return true;
    // slurmd holds a script back for its own node's prolog, which is waiting for this verdict if it took part.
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

  bool requeue(Fate fate) {
    if (!leader_.requeueable) actions_.succeeded(update_all(leader_, {.requeueable = true}, controller_));
    const bool requeued = actions_.succeeded(controller_.requeue_job(own_.leader, fate == Fate::hold));
    JobUpdate update;
    if (!leader_.requeueable) update.requeueable = false;
    if (requeued && fate != Fate::hold) update.begin = latest_begin_;
    if (update.requeueable || update.begin) actions_.succeeded(update_all(leader_, update, controller_));
    return requeued;
  }

  void hold() {
    const std::string summary = fmt::format("the job (refusal {}, held)", circumstances_.refusal);
    if (refusal_.observing()) return actions_.record("would requeue " + summary);
    // The release will free a pinned priority.
    const JobNotes held = with_hold(with_pin(notes(true), std::nullopt), own_.queued);
    actions_.succeeded(
        controller_.update_job(refusal_.job, {.admin_comment = held.text(), .nice = pinned_nice(count_.notes)}));
    actions_.set_requeue({}, own_part(held));
    actions_.record("requeued " + summary);
    const Mark first = marks_of_kind(held.rest.marks, marks::refused).back();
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

  // A node that is out of service needs no exclusion, which would only outlast its repair.
  [[nodiscard]] Hosts exclusions(Hosts shunned, const Replacements& replacements) const {
    // The nodes would not hear of an exclusion that is made after the deadline, and so would never lift it.
    if (!replacements.suffice || controller_.now() >= refusal_.deadline) return {};
    std::erase_if(shunned, [&](const std::string& node) {
      return contains(own_.queued.excluded, node) ||
             (contains(own_.allocated, node) && !contains(replacements.in_service, node));
    });
    return shunned;
  }

  // The node that is best placed to see the repair.
  [[nodiscard]] int keeper(const Replacements& replacements) const {
    const RankSet degraded = ranks_where(verdict_.findings, is_lost_rail);
    if (circumstances_.is_own_request && !degraded.empty()) return degraded.at(0);
    const std::string in_service = replacements.in_service.empty() ? "" : replacements.in_service.front();
    return rank_of(refusal_.hosts, in_service).value_or(at_fault_.empty() ? 0 : at_fault_.at(0));
  }

  void keep_place(const Disposal& disposal, const Hosts& excluded, const Replacements& replacements) {
    const bool is_whole = own_.leader == refusal_.job && leader_.other_components.empty();
    const bool pins = disposal.keeps_place && is_whole && !pinned_nice(count_.notes);
    const JobNotes written = pins ? with_pin(notes(true), own_.nice) : notes(true);
    JobUpdate update{.admin_comment = written.text()};
    if (!excluded.empty()) {
      update.excluded = own_.queued.excluded;
      update.excluded->insert(update.excluded->end(), excluded.begin(), excluded.end());
    }
    // The nodes must know of an exclusion even if its answer comes too late.
    const bool waits = disposal.fate == Fate::wait;
    actions_.set_requeue({waits, fold_hosts(excluded), keeper(replacements)}, own_part(written));
    actions_.succeeded(controller_.update_job(refusal_.job, update));

    FollowUp work{own_.leader, leader_.queued.restarts + 1, latest_begin_, waits ? wait_of(disposal).count() : 0};
    if (pins) work.priority = own_.priority;
    work.backfilled = own_.backfilled;
    if (!waits && is_whole && replacements.suffice) work.kept_nodes = reserve(replacements.idle);
    if (actions_.succeeded(controller_.leave_follower(work)) || work.kept_nodes.empty()) return;
    controller_.unreserve(restart_reservation(work.job));
  }

  // Else later jobs would take the sound nodes as each becomes free.
  Hosts reserve(Hosts nodes) {
    const Hosts sound =
        hosts_of(refusal_.hosts, RankSet::all(static_cast<int>(refusal_.hosts.size())).without(at_fault_));
    nodes.insert(nodes.end(), sound.begin(), sound.end());
    const Result<bool> made =
        nodes.empty() ? false : controller_.reserve({restart_reservation(own_.leader), nodes}, Lasts::a_minute);
    if (!made) actions_.record(made.error());
    return made.value_or(false) ? nodes : Hosts{};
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
  const std::int64_t latest_begin_ = unattended_begin(limits_, refusal_.time);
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
