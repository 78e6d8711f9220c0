// What a pasted message most likely means, and what to do next.
#pragma once

#include "core/observe/paste/clues.hpp"
#include "core/report/text.hpp"

namespace fabric_check {

struct LikelyCause {
  std::string id;
  std::string code;
  std::string words;
  std::string command;
};

struct Explanation {
  Lines evidence;                   // What was recognised in the text.
  std::vector<LikelyCause> causes;  // The likeliest first.
  std::string first_to_fail;        // Empty if the text does not tell.
  std::string cannot_show;
  std::string next_step;
};

// The `verdict` is of the ports that the paste shows, if any.
Explanation explain_paste(const Clues& clues, const Verdict& verdict);
Lines explanation_lines(const Explanation& explanation);

}  // namespace fabric_check
