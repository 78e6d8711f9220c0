// What a job's AdminComment says: "fabric-check: refusal N: CAUSE" for people, and then marks.
#pragma once

#include "core/base/host_list.hpp"
#include "core/model/verdict.hpp"
#include "core/policy/records/comment.hpp"

namespace fabric_check {

struct JobNotes {
  int refusals = 0;
  std::string cause;  // Of the latest.
  Comment rest;       // The marks, and the site's text.

  // The first release wrote no marks. Those of its latest refusal are made from the cause.
  static JobNotes parse(std::string_view admin_comment);
  [[nodiscard]] std::string text() const;
};

// One for each of the gravest findings.
Marks refusal_marks(const Verdict& verdict, const Hosts& hosts, std::int64_t now);

// "n2: mlx5_0:1 [link-dropped]", for a mark whose subject is nodes.
std::string cause_in(const Mark& mark);

// The comment with the answer to the job's end, in the place of any earlier one.
std::string with_answer(const std::string& admin_comment, const Marks& answer);

// The comment, with mid-run events whose subjects are their nodes. It stays as it is if it has as many as it may, or
// these already.
std::string with_events(const std::string& admin_comment, const Marks& events);

}  // namespace fabric_check
