#include "core/policy/jobs/intervening.hpp"

#include <fmt/format.h>

#include <set>

#include "core/base/text.hpp"
#include "core/policy/jobs/following.hpp"
#include "core/policy/jobs/refusal_count.hpp"
#include "core/policy/jobs/requeueing.hpp"

namespace fabric_check {
namespace {

// Counts how often `on_fault` has requeued the job. The marks are missing if the watcher is not root, or if the site
// overwrites the comment. Every restart that was not a refusal then counts, so that the job cannot loop.
int moves_so_far(const Intervention& order, const QueuedJob& job) {
  const RefusalCount count = count_refusals(job, order.kept_notes);
  std::set<std::int64_t> times;
  for (const Mark& move : marks_of_kind(count.notes.rest.marks, marks::moved)) times.insert(move.time);
  const Comment comment = JobNotes::parse(job.admin_comment).rest;
  const bool may_be_overwritten = comment.marks.empty() && !(comment.before + comment.after).empty();
  return !order.is_by_root || may_be_overwritten ? job.restarts - count.total : static_cast<int>(times.size());
}

bool move_job(const Intervention& order, const Requeueing& job) {
  if (!job.requeue(false)) return false;
  // Slurm also reports a successful requeue for a job that has just ended.
  if (const Result<JobRecord> after = job.controller.load_job(job.own.id); after && !after->pending) return true;
  const Replacements replacements =
      find_replacements(job.controller, job.own, order.at_fault,
                        order.is_behind_switch ? max_replaced_behind_switch : max_replaced_nodes);
  Requeueing::Restart restart{.notes = count_refusals(job.own.queued, order.kept_notes).notes,
                              .excluded = exclusions_for(job.own, order.at_fault, replacements)};
  job.actions.record("requeued the job" +
                     (restart.excluded.empty() ? "" : ", excluding " + fold_hosts(restart.excluded)));
  if (!order.is_by_root) {
    std::ranges::copy(job.own.queued.excluded, std::back_inserter(restart.excluded));
    if (!restart.excluded.empty())
      job.actions.succeeded(job.controller.update_job(job.own.id, {.excluded = restart.excluded}));
    return true;
  }

  std::ranges::copy(order.moves, std::back_inserter(restart.notes.rest.marks));
  restart.pins = job.is_whole() && !pinned_nice(restart.notes);
  if (restart.pins) restart.notes = with_pin(restart.notes, job.own.nice);
  if (job.is_whole() && replacements.suffice) {
    restart.kept_nodes = replacements.idle;
    std::ranges::copy_if(job.own.allocated, std::back_inserter(restart.kept_nodes),
                         [&](const std::string& node) { return !contains(order.at_fault, node); });
  }
  job.arrange(restart);
  return true;
}

// The batch script gets the signal only if it has a handler. Otherwise the script would die, and end the job before the
// tasks have saved their work. The script comes first, because it may end as soon as its step has.
bool send_signal(const Intervention& order, const JobRecord& leader, Controller& controller, ActionLog& actions) {
  const int signal = signal_of(order.action);
  if (leader.batch && order.script_handles_signal)
    actions.succeeded(controller.signal_job(leader.id, signal, Signalled::script));
  if (!actions.succeeded(controller.signal_job(leader.id, signal, Signalled::steps))) return false;
  actions.record(fmt::format("sent SIG{} to the job", name_of(order.action)));
  return true;
}

}  // namespace

std::optional<std::string> why_not_requeued(const Intervention& order, const JobRecord& own, const JobRecord& leader) {
  if (!leader.batch) return "only a batch job can be";
  if (!leader.requeueable && !order.is_own_request) return "it is a --no-requeue job";
  if (moves_so_far(order, own.queued) >= most_moves) return fmt::format("it has been {} times already", most_moves);
  return std::nullopt;
}

bool intervene(const Intervention& order, Controller& controller, ActionLog& actions) {
  const Result<JobRecord> own = controller.load_job(order.job);
  const Result<JobRecord> leader = own && own->leader != order.job ? controller.load_job(own->leader) : own;
  if (!leader) return actions.succeeded(tl::unexpected(leader.error()));
  if (!own->running || order.action == OnFault::tell) return true;

  const auto tell = [&](const std::string& what) {
    actions.succeeded(controller.tell_job(
        leader->id, fmt::format("{}on_fault={}: {}: {}", message_prefix, name_of(order.action), what, order.cause)));
  };
  if (order.action == OnFault::cancel) {
    tell("cancelling the job");
    return actions.succeeded(controller.signal_job(leader->id, SIGKILL, Signalled::whole_job).map([&] {
      actions.record("cancelled the job");
    }));
  }
  if (order.action != OnFault::requeue) {
    tell("signalling the job");
    return send_signal(order, *leader, controller, actions);
  }
  if (const std::optional<std::string> obstacle = why_not_requeued(order, *own, *leader)) {
    tell("the job is not requeued, since " + *obstacle);
    actions.record("did not requeue the job: " + *obstacle);
    return true;
  }
  tell("requeueing the job");
  return move_job(order,
                  {*own, *leader, unattended_begin(controller.restart_limits(), order.time), controller, actions});
}

}  // namespace fabric_check
