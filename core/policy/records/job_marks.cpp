#include "core/policy/records/job_marks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

constexpr std::string_view refusal_marker = "fabric-check: refusal ";
constexpr std::size_t max_cause_bytes = 300;
constexpr std::size_t most_marked_findings = 4;
constexpr std::size_t most_nodes_of_a_mark = 64;
constexpr std::size_t most_events_of_a_job = 8;

// Returns N if "N: " follows the marker at `start`, and zero otherwise.
int refusal_count(std::string_view text, std::size_t start) {
  text.remove_prefix(start + refusal_marker.size());
  const std::size_t colon = text.find(": ");
  return colon == std::string::npos ? 0 : parse_integer<std::uint16_t>(text.substr(0, colon)).value_or(0);
}

// The first release wrote "NODES: message [code]", and the site may have added text after that. Fills in the mark, and
// returns the length of our part.
std::size_t first_release_cause(std::string_view text, Mark& mark) {
  text = text.substr(0, max_cause_bytes);
  mark.subject = text.substr(0, text.find(": "));
  for (std::size_t open = text.find(" ["); open != std::string::npos; open = text.find(" [", open + 1)) {
    const std::size_t close = text.find(']', open);
    if (close == std::string::npos || find_check(text.substr(open + 2, close - open - 2)) == nullptr) continue;
    mark.code = text.substr(open + 2, close - open - 2);
    return close + 1;
  }
  return text.size();
}

}  // namespace

JobNotes JobNotes::parse(std::string_view admin_comment) {
  JobNotes notes{.rest = Comment::parse(admin_comment)};
  Comment& rest = notes.rest;
  std::size_t start = rest.before.find(refusal_marker);
  while (start != std::string::npos && refusal_count(rest.before, start) == 0)
    start = rest.before.find(refusal_marker, start + 1);
  if (start == std::string::npos) return notes;

  notes.refusals = refusal_count(rest.before, start);
  notes.cause = rest.before.substr(rest.before.find(": ", start + refusal_marker.size()) + 2);
  rest.before.resize(start);
  if (rest.before.ends_with(after_site_text)) rest.before.resize(start - after_site_text.size());
  if (marks_of_kind(rest.marks, marks::refused).empty()) {
    Mark& mark = rest.marks.emplace_back(Mark{std::string{marks::refused}});
    const std::size_t length = first_release_cause(notes.cause, mark);
    rest.after.insert(0, notes.cause.substr(length));
    notes.cause.resize(length);
  }
  return notes;
}

std::string JobNotes::text() const {
  if (refusals == 0) return rest.text();
  std::string words = printable(cause, max_cause_bytes);
  // The cause may quote a device, and such text must not be parsed as marks.
  std::replace(words.begin(), words.end(), '{', '(');
  return rest.text(fmt::format("{}{}: {}", refusal_marker, refusals, words));
}

Marks marks_for(std::string_view kind, const Grouped<Finding>& findings, const Hosts& hosts, std::int64_t now) {
  Marks all;
  for (const auto& [finding, ranks] : findings) {
    if (all.size() == most_marked_findings) break;
    Hosts named = hosts_of(hosts, ranks);
    named.resize(std::min(named.size(), most_nodes_of_a_mark));
    all.push_back({std::string{kind}, now, finding.code, printable(finding.port, 200), fold_hosts(named)});
  }
  return all;
}

Marks refusal_marks(const Verdict& verdict, const Hosts& hosts, std::int64_t now) {
  Grouped<Finding> errors = verdict.findings;
  std::erase_if(errors, [](const Group<Finding>& group) { return group.value.severity != Severity::error; });
  for (auto& [finding, ranks] : errors) {
    if (checks::switch_suspect.made(finding) && verdict.suspect_switch) finding.port = verdict.suspect_switch->port;
  }
  return marks_for(marks::refused, errors, hosts, now);
}

std::string cause_in(const Mark& mark) {
  return fmt::format("{}{}{} [{}]", mark.subject, mark.port.empty() ? "" : ": ", mark.port, mark.code);
}

std::string with_answer(const std::string& admin_comment, const Marks& answer) {
  JobNotes notes = JobNotes::parse(admin_comment);
  limit_marks(notes.rest.marks, marks::answer, 0);
  notes.rest.marks.insert(notes.rest.marks.end(), answer.begin(), answer.end());
  return notes.text();
}

std::string with_events(const std::string& admin_comment, const Marks& events) {
  const JobNotes before = JobNotes::parse(admin_comment);
  JobNotes notes = before;
  Comment& comment = notes.rest;
  for (const Mark& event : events) {
    const Marks known = marks_of_kind(comment.marks, marks::event);
    const auto is_same = [&](const Mark& old) {
      return old.code == event.code && old.port == event.port && old.subject == event.subject;
    };
    if (known.size() < most_events_of_a_job && std::none_of(known.begin(), known.end(), is_same))
      comment.marks.push_back(event);
  }
  return comment.marks == before.rest.marks ? admin_comment : notes.text();
}

}  // namespace fabric_check
