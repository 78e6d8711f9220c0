#include "core/report/recorded_job.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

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
    const char* what = checks::link_errors.code == mark.code ? "had link errors" : "lost its link";
    finding.message = fmt::format("{} {} while the job ran, as seen{}", mark.port, what, when);
    finding.remedy = "if the job failed then, the fabric may be why: run it again, and tell the administrators";
  }
  return finding;
}

}  // namespace

std::optional<RecordedJob> recorded_job(std::uint32_t job, const JobNotes& notes, const Marks& events) {
  Marks all = marks_of_kind(notes.rest.marks, marks::refused);
  const bool refused = !all.empty();
  Marks seen = marks_of_kind(notes.rest.marks, marks::event);
  seen.insert(seen.end(), events.begin(), events.end());
  all.insert(all.end(), seen.begin(), seen.end());
  if (all.empty()) return std::nullopt;

  RecordedJob recorded{.result = {.job = job}};
  Verdict& verdict = recorded.result.verdict;
  verdict.outcome = refused ? Outcome::failed : Outcome::warning;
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
  if (notes.refusals > 0) verdict.actions.push_back(fmt::format("refusal {}: {}", notes.refusals, notes.cause));
  return recorded;
}

}  // namespace fabric_check
