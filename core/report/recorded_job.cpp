#include "core/report/recorded_job.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

std::string event_words(const Mark& event) {
  if (event.code == checks::link_errors.code) return event.port + " had link errors";
  if (event.code == checks::link_down.code) return event.port + " lost its link";
  if (event.code == checks::switch_suspect.code)
    return "RDMA was lost through " + (event.port.empty() ? "a switch" : "switch " + event.port);
  return (event.port.empty() ? "the fabric" : event.port) + " got no RDMA reply";
}

Finding recorded_finding(const Mark& mark, std::uint32_t job) {
  const std::string when = mark.time == 0 ? "" : " at " + time_text(mark.time);
  Finding finding{.code = mark.code, .port = mark.port};
  if (mark.kind == marks::refused) {
    finding.severity = Severity::error;
    finding.message = fmt::format("refused the job{}{}{}", when, mark.port.empty() ? "" : ", for ", mark.port);
    finding.remedy = fmt::format(
        "'fabric-check status' tells that node's state now; there, 'fabric-check report {}' has the job's last check",
        job);
  } else {
    finding.message = fmt::format("{} while the job ran, as seen{}", event_words(mark), when);
    finding.remedy = "if the job failed then, the fabric may be why: run it again, and tell the administrators";
  }
  return finding;
}

}  // namespace

std::optional<RecordedAnswer> recorded_answer(const Marks& answers, Ending ending, bool was_watched) {
  if (answers.empty() && ending == Ending::timed_out && was_watched)
    return RecordedAnswer{false, "the job ran out of time, and no sign of a fabric fault is recorded"};
  if (answers.empty()) return std::nullopt;
  const std::int64_t latest = std::ranges::max(answers, {}, &Mark::time).time;
  std::vector<std::string> causes;
  for (const Mark& mark : answers) {
    if (mark.time == latest && !mark.code.empty()) causes.push_back(printable(cause_in(mark)));
  }
  if (causes.empty())
    return RecordedAnswer{false, "the job failed at " + time_text(latest) + ", with no sign of a fabric fault"};
  return RecordedAnswer{true,
                        "the job ended at " + time_text(latest) + ", after a fabric fault: " + join(causes, "; ")};
}

RecordedJob recorded_job(std::uint32_t job, const JobNotes& notes, const Marks& events) {
  Marks all = marks_of_kind(notes.rest.marks, marks::refused);
  const bool refused = !all.empty();
  Marks seen = marks_of_kind(notes.rest.marks, marks::event);
  seen.insert(seen.end(), events.begin(), events.end());
  all.insert(all.end(), seen.begin(), seen.end());

  RecordedJob recorded{.result = {.job = job}};
  Verdict& verdict = recorded.result.verdict;
  verdict.outcome = refused ? Outcome::failed : Outcome::warning;
  if (all.empty()) verdict.outcome = Outcome::ok;
  verdict.coverage = "what Slurm has recorded: the prolog's refusals, and mid-run events";
  for (const Mark& mark : all) {
    RankSet named;
    for (const std::string& host : expand_hosts(mark.subject).value_or(Hosts{"?"})) {
      if (!contains(recorded.hosts, host)) recorded.hosts.push_back(host);
      named.insert(rank_of(recorded.hosts, host).value_or(0));
    }
    add_to(verdict.findings, recorded_finding(mark, job), named);
    recorded.result.time = std::max(recorded.result.time, mark.time);
  }
  for (const Mark& move : marks_of_kind(notes.rest.marks, marks::moved))
    verdict.actions.push_back(fmt::format("requeued the job at {}, for {}", time_text(move.time), cause_in(move)));
  if (notes.refusals > 0) verdict.actions.push_back(fmt::format("refusal {}: {}", notes.refusals, notes.cause));
  return recorded;
}

}  // namespace fabric_check
