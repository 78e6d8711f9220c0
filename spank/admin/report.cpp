#include <fmt/format.h>
#include <unistd.h>

#include "core/base/codec.hpp"
#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "core/report/json.hpp"
#include "core/report/recorded_job.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/site_prolog.hpp"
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

// The marks that nodes keep for a job, each with the nodes that it is about as its subject.
Marks marks_kept_by_nodes(std::uint32_t job) {
  const std::string id = std::to_string(job);
  Marks kept;
  // A site may hide its nodes from users.
  for (const PoolNode& node : load_pool().value_or(std::vector<PoolNode>{})) {
    for (Mark mark : node.marks()) {
      const bool is_event = mark.kind == marks::event && mark.subject == id;
      const bool is_answer = mark.kind == marks::answer && mark.subject.starts_with(id + " ");
      mark.subject = is_answer ? mark.subject.substr(id.size() + 1) : node.name;
      if (is_event || is_answer) kept.push_back(mark);
    }
  }
  return kept;
}

std::optional<RecordedAnswer> answer_in(const JobNotes& notes, Marks kept, const Result<JobRecord>& record) {
  kept.insert(kept.end(), notes.rest.marks.begin(), notes.rest.marks.end());
  // That of an earlier run says nothing of this one.
  if (record) std::erase_if(kept, [&](const Mark& mark) { return record->pending || mark.time < record->started; });
  const bool was_watched = record && record->allocated.size() > 1 && site_runs_our_prolog();
  return recorded_answer(marks_of_kind(kept, marks::answer), record ? record->ending : Ending::none, was_watched);
}

// A node's own report needs no controller, and does not wait long for one.
std::optional<RecordedAnswer> answer_if_slurm_has_it(std::uint32_t job) {
  constexpr std::chrono::seconds patience{3};
  const auto look_up = [job] {
    const Result<JobRecord> record = load_job(job);
    return record ? answer_in(JobNotes::parse(record->queued.admin_comment), marks_kept_by_nodes(job), record)
                  : std::nullopt;
  };
  const auto looked_up = Child::fork([&] {
                           const std::optional<RecordedAnswer> answer = open_slurm() ? look_up() : std::nullopt;
                           return encode_versioned(answer, 1);
                         }).and_then([&](Child child) { return child.finish(Clock::now() + patience); });
  return decode_versioned<std::optional<RecordedAnswer>>(looked_up.value_or(""), 1).value_or(std::nullopt);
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
  const std::optional<RecordedAnswer> answer =
      result.verdict.lets_job_run() ? answer_if_slurm_has_it(result.job) : std::nullopt;
  if (answer) lines.push_back(answer->text);
  print_lines(arguments.json ? Lines{result_json(result, hosts, "node", answer)} : lines);
  return exit_for(result.verdict);
}

std::string accounted_comment(std::uint32_t job) {
  return answer_of(accounted_comments({"--jobs=" + std::to_string(job)}))[job];
}

Exit report_recorded(std::uint32_t job, const Arguments& arguments) {
  const std::string nothing = fmt::format("no result for job {}: nothing is recorded", job);
  if (const Result<> opened = open_slurm_or_explain(); !opened)
    throw std::runtime_error(nothing + " on this node, and " + opened.error());
  const Result<JobRecord> record = load_job(job);
  if (!record && record.error() != unknown_job_error) throw Unanswered(record.error());
  const char* source = record ? "controller" : "accounting";
  const JobNotes notes = JobNotes::parse(record ? record->queued.admin_comment : accounted_comment(job));
  const Marks kept = marks_kept_by_nodes(job);
  const RecordedJob recorded = recorded_job(job, notes, marks_of_kind(kept, marks::event));
  const std::optional<RecordedAnswer> answer = answer_in(notes, kept, record);
  if (recorded.result.verdict.findings.empty() && !answer) {
    throw std::runtime_error(
        nothing + (record ? "" : ", or it is not a job that you can see") +
        ". Slurm has the prolog's refusals and mid-run events, and a job's nodes have the prolog's whole result. What "
        "--fabric-check finds by itself, a refusal too, is only in the job's output");
  }
  const Verdict& verdict = recorded.result.verdict;
  Lines lines{fmt::format("job {}, as Slurm has recorded it", job)};
  append(lines, finding_lines(verdict.findings, recorded.hosts, terminal_style()));
  add_actions(verdict, lines);
  if (answer) lines.push_back(answer->text);
  if (record && is_held_by_us(record->queued))
    lines.push_back(fmt::format("it is held; 'scontrol release {}' lets it try again", job));
  if (record && notes.refusals > 0 && record->running) lines.emplace_back("it has been started again since");
  print_lines(arguments.json ? Lines{result_json(recorded.result, recorded.hosts, source, answer)} : lines);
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
