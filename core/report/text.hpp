// A verdict for people. Every line is printable ASCII, whatever peers or devices said, apart from colour.
#pragma once

#include <string>
#include <vector>

#include "core/base/host_list.hpp"
#include "core/model/options.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

using Lines = std::vector<std::string>;

inline void append(Lines& lines, const Lines& more) { lines.insert(lines.end(), more.begin(), more.end()); }

inline constexpr std::string_view remedy_lead = "  remedy: ";

struct Style {
  bool verbose = false;  // Notes and routine changes too, and no limit on the number of findings.
  bool colour = false;
  bool in_job = false;  // A job's user reads it, beside the program's own output.
};

enum class Colour { red = 31, green = 32, yellow = 33, cyan = 36 };
std::string painted(std::string_view text, Colour colour, const Style& style);

std::string host_text(const Hosts& hosts, const RankSet& ranks);

Grouped<Finding> without_notes(Grouped<Finding> findings);

// Node, cause and remedy. Nodes with the same finding share one line, and so do a node's ports.
Lines finding_lines(const Grouped<Finding>& findings, const Hosts& hosts, const Style& style);
// "ok: fabric roce, all pairs of 4 nodes"
std::string outcome_line(const Verdict& verdict, const Style& style = {});
// The most severe finding on one line, or nothing.
std::string first_cause(const Verdict& verdict, const Hosts& hosts);

// "2026-03-01 14:05:00", in local time.
std::string time_text(std::int64_t time);
// "40s", "12m", "5h" or "3d". "-" if the time is not known.
std::string age_text(std::int64_t time, std::int64_t now);

// Quoted for a POSIX shell, where it needs to be.
std::string shell_word(std::string_view text);

// What the user of a job that the prolog has refused can do about it.
Lines ways_round(const Verdict& refusal, const Hosts& hosts, bool may_waive);

}  // namespace fabric_check
