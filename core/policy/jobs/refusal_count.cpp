#include "core/policy/jobs/refusal_count.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/policy/jobs/disposal.hpp"

namespace fabric_check {
namespace {

constexpr std::ptrdiff_t most_refusal_marks = 12;

struct Restarts {
  int all = 0;
  int ours = 0;
};

// The counts as of our latest requeue. Notes with no `requeued` mark come from an earlier release, which counted every
// restart as a refusal.
Restarts restarts_in(const JobNotes& notes) {
  const Marks requeues = marks_of_kind(notes.rest.marks, marks::requeued);
  if (requeues.empty()) return {notes.refusals, notes.refusals};
  const std::string_view counts = requeues.back().subject;
  const std::size_t comma = counts.find(',');
  return {parse_integer<std::uint16_t>(counts.substr(0, comma)).value_or(0),
          parse_integer<std::uint16_t>(counts.substr(comma + 1)).value_or(0)};
}

void drop_marks(JobNotes& notes, std::string_view kind) {
  std::erase_if(notes.rest.marks, [&](const Mark& mark) { return mark.kind == kind; });
}

}  // namespace

RefusalCount count_refusals(const QueuedJob& job, const std::string& kept_notes) {
  JobNotes notes = JobNotes::parse(job.admin_comment);
  const bool may_be_overwritten = notes.refusals == 0 && marks_of_kind(notes.rest.marks, marks::moved).empty() &&
                                  job.restarts > 0 && !(notes.rest.before + notes.rest.after).empty();
  if (may_be_overwritten) {
    const JobNotes kept = JobNotes::parse(kept_notes);
    notes.refusals = kept.refusals;
    notes.cause = kept.cause;
    for (const Mark& mark : kept.rest.marks) {
      if (!contains(notes.rest.marks, mark)) notes.rest.marks.push_back(mark);
    }
  }
  const Restarts restarts = restarts_in(notes);
  const int total = std::min(restarts.ours, job.restarts);
  if (restarts.all == job.restarts) return {notes, notes.refusals, total};
  // If the count is lost, every restart counts as a refusal, so that the job cannot loop. The count wraps around,
  // because otherwise a job that was often preempted would wait an hour at its first refusal.
  return {notes, may_be_overwritten ? job.restarts % (2 * refusals_before_hold) : 0, total};
}

JobNotes with_refusal(const RefusalCount& before, const QueuedJob& job, const std::string& cause, const Marks& refusal,
                      bool requeued) {
  JobNotes notes = before.notes;
  notes.refusals = before.in_a_row + 1;
  notes.cause = cause;
  drop_marks(notes, marks::held);
  drop_marks(notes, marks::requeued);
  Marks& all = notes.rest.marks;
  all.insert(all.end(), refusal.begin(), refusal.end());
  limit_marks(all, marks::refused, most_refusal_marks);
  if (requeued)
    all.push_back(
        {.kind = std::string{marks::requeued}, .subject = fmt::format("{},{}", job.restarts + 1, before.total + 1)});
  return notes;
}

JobNotes with_hold(JobNotes notes, const QueuedJob& job) {
  notes.rest.marks.push_back({.kind = std::string{marks::held}, .subject = std::to_string(job.restarts + 1)});
  return notes;
}

bool is_held_by_us(const QueuedJob& job) {
  const JobNotes notes = JobNotes::parse(job.admin_comment);
  if (!job.held_by_requeue || notes.refusals == 0 || notes.refusals % refusals_before_hold != 0) return false;
  // If the job has run again since our hold, the current hold is somebody else's. The first release wrote no mark for a
  // hold.
  const Marks held = marks_of_kind(notes.rest.marks, marks::held);
  if (!held.empty()) return held.back().subject == std::to_string(job.restarts);
  return marks_of_kind(notes.rest.marks, marks::requeued).empty() && job.restarts == notes.refusals;
}

bool awaits_our_restart(const QueuedJob& job) {
  const JobNotes notes = JobNotes::parse(job.admin_comment);
  return notes.refusals > 0 && restarts_in(notes).all == job.restarts;
}

std::optional<int> pinned_nice(const JobNotes& notes) {
  const Marks pins = marks_of_kind(notes.rest.marks, marks::pinned);
  return pins.empty() ? std::nullopt : std::optional{parse_integer<int>(pins.back().subject).value_or(0)};
}

JobNotes with_pin(JobNotes notes, std::optional<int> nice) {
  drop_marks(notes, marks::pinned);
  if (nice) notes.rest.marks.push_back({.kind = std::string{marks::pinned}, .subject = std::to_string(*nice)});
  return notes;
}

std::string own_part(JobNotes notes) {
  notes.rest.before.clear();
  notes.rest.after.clear();
  return notes.text();
}

}  // namespace fabric_check
