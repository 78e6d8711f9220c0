#include "core/policy/jobs/refusing.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/policy/records/job_marks.hpp"

namespace fabric_check {
namespace {

// More than this is an outage, from which no exclusion leads away, unless one switch explains it.
constexpr std::size_t max_replaced_nodes = 8;
constexpr std::size_t max_replaced_behind_switch = 64;
constexpr std::size_t least_spares_looked_up = 16;

// The partition's nodes that the job neither has nor shuns. Neighbours in its list are the likeliest to be alike.
Hosts nearest_spares(const Hosts& partition, const JobRecord& job, const Hosts& shunned, const Hosts& leaving) {
  std::set<std::string> taken{job.allocated.begin(), job.allocated.end()};
  taken.insert(job.queued.excluded.begin(), job.queued.excluded.end());
  taken.insert(shunned.begin(), shunned.end());
  const int size = static_cast<int>(partition.size());
  const int middle = rank_of(partition, leaving.front()).value_or(0);
  Hosts spares;
  for (int distance = 1; distance < size; ++distance) {
    for (const int place : {middle + distance, middle - distance}) {
      if (place < 0 || place >= size || taken.contains(partition[place])) continue;
      spares.push_back(partition[place]);
      if (spares.size() == std::max(least_spares_looked_up, 2 * leaving.size())) return spares;
    }
  }
  return spares;
}

// Nodes on which the job could surely run: its own, and a like one for each of its `shunned` ones. Too few only cost an
// exclusion; too many could strand the job.
Hosts eligible_nodes(Controller& controller, const JobRecord& job, const Hosts& shunned, std::size_t most_replaced) {
  Hosts eligible = job.allocated;
  Hosts leaving = job.allocated;
  const std::set<std::string> listed{shunned.begin(), shunned.end()};
  std::erase_if(leaving,
                [&](const std::string& node) { return !listed.contains(node) || contains(job.queued.required, node); });
  if (job.in_reservation || leaving.empty() || leaving.size() > most_replaced) return eligible;

  std::multiset<std::string> wanted_kinds;
  for (const std::string& name : leaving) {
    const Result<PoolNode> node = controller.load_node(name);
    if (!node) return eligible;
    wanted_kinds.insert(node->kind);
  }
  const Hosts partition = controller.partitions(job.partition).value_or(std::map<std::string, Hosts>{})[job.partition];
  for (const std::string& name : nearest_spares(partition, job, shunned, leaving)) {
    const Result<PoolNode> spare = controller.load_node(name);
    if (spare && wanted_kinds.extract(spare->kind)) eligible.push_back(name);
    if (wanted_kinds.empty()) break;
  }
  return eligible;
}

class Refusing {
 public:
  Refusing(const Refusal& refusal, Controller& controller, ActionLog& actions)
      : refusal_(refusal), controller_(controller), actions_(actions) {}

  void run() {
    const Result<JobRecord> own = controller_.load_job(job_);
    const Result<JobRecord> leader = own && own->leader != job_ ? controller_.load_job(own->leader) : own;
    if (!leader) return actions_.record("not requeued: " + leader.error());
    if (!own->running) return actions_.record("not requeued: the job is not running any more");

    if (leader->batch && (leader->requeueable || controller_.forces_requeue())) return requeue(*own, *leader);
    if (refusal_.observing()) return actions_.record("would fail the job, which cannot be requeued");
    actions_.succeeded(controller_.set_admin_comment(job_, plan_for(*own).admin_comment));
    fail(*leader);
  }

 private:
  [[nodiscard]] RequeuePlan plan_for(const JobRecord& own) const {
    return plan_requeue(own.queued, refusal_.cause, refusal_marks(refusal_.verdict, refusal_.hosts, refusal_.time));
  }

  void requeue(const JobRecord& own, const JobRecord& leader) {
    const RequeuePlan plan = plan_for(own);
    if (refusal_.observing()) return actions_.record("would requeue the job " + summary(plan, exclusions(own)));

    actions_.succeeded(controller_.set_admin_comment(job_, plan.admin_comment));
    if (!actions_.succeeded(controller_.requeue_job(leader, plan.hold))) return;
    // Back any sooner, it could meet the same links again, and be held for that.
    if (!booting_.empty()) actions_.succeeded(controller_.postpone_job(job_, refusal_.config.boot_grace));
    // Last, since it takes the most calls and matters least.
    const Hosts excluded = exclusions(own);
    if (excluded != own.queued.excluded) actions_.succeeded(controller_.exclude_nodes(job_, excluded));
    actions_.record("requeued the job " + summary(plan, excluded));
  }

  Hosts exclusions(const JobRecord& own) {
    const Verdict& verdict = refusal_.verdict;
    const auto is_error = [](const Finding& finding) { return finding.severity == Severity::error; };
    const Hosts named = hosts_of(refusal_.hosts, ranks_where(verdict.findings, is_error).without(booting_));
    if (verdict.suspect_switch && named.size() < refusal_.hosts.size()) {
      const Hosts behind = expand_hosts(verdict.suspect_switch->subject).value_or(named);
      const auto is_required = [&](const std::string& node) { return contains(own.queued.required, node); };
      if (std::any_of(behind.begin(), behind.end(), is_required)) return own.queued.excluded;
      return plan_exclusions(own.queued, behind, eligible_nodes(controller_, own, behind, max_replaced_behind_switch));
    }
    return plan_exclusions(own.queued, named, eligible_nodes(controller_, own, named, max_replaced_nodes));
  }

  static std::string summary(const RequeuePlan& plan, const Hosts& excluded) {
    return fmt::format("(refusal {}{}{}{})", plan.refusal, plan.hold ? ", held" : "",
                       excluded.empty() ? "" : ", excluding ", fold_hosts(excluded));
  }

  void fail(const JobRecord& leader) {
    if (leader.leader == job_ && controller_.fails_by_itself(leader)) {
      return actions_.record("the job cannot be requeued, and will fail before its script starts");
    }
    if (actions_.succeeded(controller_.fail_job(leader.leader, refusal_.notice))) {
      actions_.record("failed the job, which cannot be requeued");
    }
  }

  const Refusal& refusal_;
  Controller& controller_;
  ActionLog& actions_;
  const std::uint32_t job_ = refusal_.job;
  const RankSet booting_ = ranks_where(refusal_.verdict.sightings, [](const Sighting& seen) {
    return seen.loss == Loss::node && seen.excuse == Excuse::booting;
  });
};

}  // namespace

void refuse_job(const Refusal& refusal, Controller& controller, ActionLog& actions) {
  Refusing{refusal, controller, actions}.run();
}

}  // namespace fabric_check
