#include "core/policy/jobs/requeueing.hpp"

#include "core/base/text.hpp"
#include "core/policy/jobs/following.hpp"

namespace fabric_check {

bool Requeueing::requeue(bool hold) const {
  if (!leader.requeueable) actions.succeeded(update_all(leader, {.requeueable = true}, controller));
  const bool requeued = actions.succeeded(controller.requeue_job(own.leader, hold));
  JobUpdate update;
  if (!leader.requeueable) update.requeueable = false;
  if (requeued && !hold) update.begin = latest_begin;
  if (update.requeueable || update.begin) actions.succeeded(update_all(leader, update, controller));
  return requeued;
}

void Requeueing::arrange(const Restart& restart) const {
  JobUpdate update{.admin_comment = restart.notes.text()};
  if (!restart.excluded.empty()) {
    update.excluded = own.queued.excluded;
    update.excluded->insert(update.excluded->end(), restart.excluded.begin(), restart.excluded.end());
  }
  actions.succeeded(controller.update_job(own.id, update));

  FollowUp work{own.leader, leader.queued.restarts + 1, latest_begin, restart.wait.count()};
  if (restart.pins) work.priority = own.priority;
  work.backfilled = own.backfilled;
  // Without a reservation, later jobs would take the healthy nodes as each becomes free.
  if (!restart.kept_nodes.empty()) {
    const Result<bool> made =
        controller.reserve({restart_reservation(own.leader), restart.kept_nodes}, Lasts::a_minute);
    if (!made) actions.record(made.error());
    if (made.value_or(false)) work.kept_nodes = restart.kept_nodes;
  }
  if (actions.succeeded(controller.leave_follower(work)) || work.kept_nodes.empty()) return;
  controller.unreserve(restart_reservation(work.job));
}

Hosts exclusions_for(const JobRecord& job, Hosts shunned, const Replacements& replacements) {
  if (!replacements.suffice) return {};
  std::erase_if(shunned, [&](const std::string& node) {
    return contains(job.queued.excluded, node) ||
           (contains(job.allocated, node) && !contains(replacements.in_service, node));
  });
  return shunned;
}

}  // namespace fabric_check
