// `fabric-check withdraw`.
#include <fmt/core.h>

#include "core/policy/records/job_marks.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/nodes.hpp"

namespace fabric_check {
namespace {

Result<> clear_marks_of(const PoolNode& node) {
  Comment comment = Comment::parse(node.comment);
  if (comment.marks.empty()) return {};
  comment.marks.clear();
  return set_node_comment(node.name, comment.text());
}

// Slurm lets nobody change a job that has ended.
Result<> clear_marks_of(const JobRecord& job) {
  Comment comment = JobNotes::parse(job.queued.admin_comment).rest;
  comment.marks.clear();
  if ((!job.pending && !job.running) || comment.text() == job.queued.admin_comment) return {};
  return update_job(job.id, {.admin_comment = comment.text()}).map_error([&](const std::string& error) {
    return fmt::format("job {}: {}", job.id, error);
  });
}

bool clear_all_marks(const auto& subjects) {
  bool all_cleared = true;
  for (const auto& subject : subjects) {
    const Result<> cleared = clear_marks_of(subject);
    if (!cleared) complain(cleared.error());
    all_cleared = all_cleared && cleared;
  }
  return all_cleared;
}

}  // namespace

Exit run_withdraw(const Arguments& arguments) {
  require_root("withdraw", "it changes every node and job that fabric-check has marked");
  const Config config = begin_session(arguments, BadSettings::pass_over);
  if (config.mode != Mode::off && site_runs_our_prolog())
    throw std::runtime_error("the next check would mark the nodes again; first take fabric-check out of slurm.conf");
  // The marks say what there is to undo, so they go last, and only if all else has gone.
  const Arguments all{.config = arguments.config, .all = true};
  const bool has_released = run_release(all) == Exit::usable;
  const bool has_resumed = run_resume(all) == Exit::usable;
  if (!has_released || !has_resumed) {
    complain("the marks stay; repair what is named above, or give such a node a reason of your own, and try again");
    return Exit::failed;
  }
  const bool nodes_are_clear = clear_all_marks(answer_of(load_pool()));
  return clear_all_marks(answer_of(load_noted_jobs())) && nodes_are_clear ? Exit::usable : Exit::failed;
}

}  // namespace fabric_check
