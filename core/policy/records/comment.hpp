// Our marks in a node's Comment or a job's AdminComment, between whatever the site keeps there.
#pragma once

#include <string>
#include <string_view>

#include "core/model/mark.hpp"

namespace fabric_check {

inline constexpr int comment_version = 1;
inline constexpr std::string_view after_site_text = "; ";

// "BEFORE {fabric-check/1 KIND/TIME/CODE/PORT/SUBJECT ...}AFTER". Marks of another version count as the site's text.
// If that text is JSON, ours is inside it.
struct Comment {
  std::string before;
  Marks marks;
  std::string after;

  static Comment parse(std::string_view text);
  // With no marks, it is the site's text as it was. Any `words` for people go before the marks, and parse() leaves
  // them at the end of `before`.
  [[nodiscard]] std::string text(const std::string& words = "") const;
};

}  // namespace fabric_check
