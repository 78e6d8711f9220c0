#include "core/policy/jobs/requeue_policy.hpp"

#include <algorithm>
#include <set>

#include "core/policy/records/job_marks.hpp"

namespace fabric_check {
namespace {

constexpr std::ptrdiff_t most_refusal_marks = 12;

}  // namespace

RequeuePlan plan_requeue(const QueuedJob& job, const std::string& cause, const Marks& refusal) {
  JobNotes notes = JobNotes::parse(job.admin_comment);
  RequeuePlan plan{.refusal = ++notes.refusals, .hold = notes.refusals % refusals_before_hold == 0};
  notes.cause = cause;
  Marks& all = notes.rest.marks;
  std::erase_if(all, [](const Mark& mark) { return mark.kind == marks::held; });
  all.insert(all.end(), refusal.begin(), refusal.end());
  limit_marks(all, marks::refused, most_refusal_marks);
  if (plan.hold) all.push_back({.kind = std::string{marks::held}, .subject = std::to_string(job.restarts + 1)});
  plan.admin_comment = notes.text();
  return plan;
}

bool is_held_by_us(const QueuedJob& job) {
  const JobNotes notes = JobNotes::parse(job.admin_comment);
  if (!job.held_by_requeue || notes.refusals == 0 || notes.refusals % refusals_before_hold != 0) return false;
  // A job that has run again since was put on hold by somebody else. The first release did not record the count.
  const Marks held = marks_of_kind(notes.rest.marks, marks::held);
  return held.empty() ? job.restarts == notes.refusals : held.back().subject == std::to_string(job.restarts);
}

Hosts plan_exclusions(const QueuedJob& job, const Hosts& named, const Hosts& eligible) {
  std::set<std::string> excluded{job.excluded.begin(), job.excluded.end()};
  const std::set<std::string> required{job.required.begin(), job.required.end()};
  Hosts list = job.excluded;
  for (const std::string& host : named) {
    if (!required.contains(host) && excluded.insert(host).second) list.push_back(host);
  }
  const auto left = std::count_if(eligible.begin(), eligible.end(),
                                  [&](const std::string& host) { return !excluded.contains(host); });
  return left < job.nodes ? job.excluded : list;
}

}  // namespace fabric_check
