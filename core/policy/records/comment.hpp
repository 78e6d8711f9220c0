// Our marks in a node's Comment or a job's AdminComment, beside the site's own text.
#pragma once

#include <string>
#include <string_view>

#include "core/model/mark.hpp"

namespace fabric_check {

inline constexpr int comment_version = 1;
inline constexpr std::string_view after_site_text = "; ";

// "BEFORE {fabric-check/1 KIND/TIME/CODE/PORT/SUBJECT ...}AFTER". Marks of another version count as the site's text. If
// the site's text is JSON, our text goes inside the JSON.
struct Comment {
  std::string before;
  Marks marks;
  std::string after;

  static Comment parse(std::string_view text);
  // With no marks and no `words`, returns the site's text unchanged. `words` are for people, and go before the marks.
  // parse() leaves them at the end of `before`.
  [[nodiscard]] std::string text(const std::string& words = "") const;
};

}  // namespace fabric_check
