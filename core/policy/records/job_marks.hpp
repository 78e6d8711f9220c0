// What a job's AdminComment says: "fabric-check: refusal N: CAUSE" for people, and then marks.
#pragma once

#include "core/base/host_list.hpp"
#include "core/model/verdict.hpp"
#include "core/policy/records/comment.hpp"

namespace fabric_check {

struct JobNotes {
  int refusals = 0;
  std::string cause;  // The cause of the latest refusal.
  Comment rest;       // The marks, and the site's text.

  // The first release wrote no marks. For its comments, a mark for the latest refusal is made from the cause.
  static JobNotes parse(std::string_view admin_comment);
  [[nodiscard]] std::string text() const;
};

// One mark for each of the first few findings. The mark's subject is the finding's nodes.
Marks marks_for(std::string_view kind, const Grouped<Finding>& findings, const Hosts& hosts, std::int64_t now);
// One mark for each of the verdict's first few errors.
Marks refusal_marks(const Verdict& verdict, const Hosts& hosts, std::int64_t now);

// "n2: mlx5_0:1 [link-dropped]", for a mark whose subject is nodes.
std::string cause_in(const Mark& mark);

// Returns the comment with the marks that explain the job's end. They replace any earlier answer.
std::string with_answer(const std::string& admin_comment, const Marks& answer);

// Returns the comment with these mid-run events added. The subject of each event is its nodes. An event is skipped if
// the comment has that event already, or has reached its limit of events.
std::string with_events(const std::string& admin_comment, const Marks& events);

}  // namespace fabric_check
