#include <fmt/format.h>
#include <unistd.h>

#include "core/base/text.hpp"
#include "core/report/json.hpp"
#include "core/report/recorded_job.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/accounting.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/nodes.hpp"

namespace fabric_check {
namespace {

void add_actions(const Verdict& verdict, Lines& lines) {
  for (const std::string& action : verdict.actions) lines.push_back("action: " + printable(action));
}

Exit report_stored(const StoredResult& result, const Arguments& arguments) {
  const Hosts hosts = or_throw(expand_hosts(result.hosts));
  Lines lines{fmt::format("job {} on {}, checked by the prolog at {} in {:.2f} s", result.job, result.hosts,
                          time_text(result.time), result.seconds)};
  append(lines, verdict_lines(result.verdict, hosts, ExportWhen::needed));
  add_actions(result.verdict, lines);
  if (!result.verdict.observers.empty() && result.verdict.outcome >= Outcome::corrected)
    lines.push_back("mode observe: nothing was refused or corrected on " + host_text(hosts, result.verdict.observers));
  for (const CounterEvent& event : result.events) {
    lines.push_back(
        printable(fmt::format("during the job: {} of {} rose by {}", event.counter, event.port, event.increase)));
  }
  print_lines(arguments.json ? Lines{result_json(result, hosts)} : lines);
  return exit_for(result.verdict);
}

std::string accounted_comment(std::uint32_t job) {
  return answer_of(accounted_comments({"--jobs=" + std::to_string(job)}))[job];
}

Marks events_kept_by_nodes(std::uint32_t job) {
  Marks events;
  // A site may hide its nodes from users.
  for (const PoolNode& node : load_pool().value_or(std::vector<PoolNode>{})) {
    for (Mark event : marks_of_kind(node.marks(), marks::event)) {
      if (std::exchange(event.subject, node.name) == std::to_string(job)) events.push_back(event);
    }
  }
  return events;
}

Exit report_recorded(std::uint32_t job, const Arguments& arguments) {
  const std::string nothing = fmt::format("no result for job {}: nothing is recorded", job);
  if (const Result<> opened = open_slurm_or_explain(); !opened)
    throw std::runtime_error(nothing + " on this node, and " + opened.error());
  const Result<JobRecord> record = load_job(job);
  if (!record && record.error() != unknown_job_error) throw Unanswered(record.error());
  const char* source = record ? "controller" : "accounting";
  const JobNotes notes = JobNotes::parse(record ? record->queued.admin_comment : accounted_comment(job));
  const std::optional<RecordedJob> recorded = recorded_job(job, notes, events_kept_by_nodes(job));
  if (!recorded) {
    throw std::runtime_error(
        nothing + (record ? "" : ", or it is not a job that you can see") +
        ". Slurm has the prolog's refusals and mid-run events, and a job's nodes have the prolog's whole result. What "
        "--fabric-check finds by itself, a refusal too, is only in the job's output");
  }
  const Verdict& verdict = recorded->result.verdict;
  Lines lines{fmt::format("job {}, as Slurm has recorded it", job)};
  append(lines, finding_lines(verdict.findings, recorded->hosts, terminal_style()));
  add_actions(verdict, lines);
  if (record && is_held_by_us(record->queued))
    lines.push_back(fmt::format("it is held; 'scontrol release {}' lets it try again", job));
  if (record && notes.refusals > 0 && record->running) lines.emplace_back("it has been started again since");
  print_lines(arguments.json ? Lines{result_json(recorded->result, recorded->hosts, source)} : lines);
  return exit_for(verdict);
}

}  // namespace

Exit run_report(const Arguments& arguments) {
  const std::string& word = arguments.operands.front();
  const auto job = parse_integer<std::uint32_t>(word);
  if (!job) throw std::runtime_error("'" + word + "' is not a job's number; 'squeue -o %A' gives an array task's own");
  const auto kept = read_result(kept_reports, *job);
  const auto result = kept ? kept : read_result(applied_results, *job);
  if (!result && access((std::string{kept_reports} + "/" + word).c_str(), F_OK) == 0) complain(kept.error());
  return result ? report_stored(*result, arguments) : report_recorded(*job, arguments);
}

}  // namespace fabric_check
