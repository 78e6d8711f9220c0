#include "core/observe/paste/plain_text.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

// What web pages, mail archives, Markdown and JSON logs make of blanks, quotes and line ends.
constexpr auto escapes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"&nbsp;", " "}, {"&#39;", " "}, {"&#039;", " "}, {"&#x27;", " "}, {"&apos;", " "},
    {"&quot;", " "}, {"&gt;", ">"},  {"<br>", "\n"},  {"<br/>", "\n"}, {"<br />", "\n"},
    {"\\n", "\n"},   {"\\r", "\n"},  {"\\t", " "},    {"\\_", "_"},    {"=\r\n", ""},
    {"=\n", ""},     {"=09", " "},   {"=20", " "},    {"=C2=A0", " "},
});

// Removes the next character, escape or terminal control sequence from `text`, and gives what it stands for.
std::string_view take_character(std::string_view& text) {
  if (text.starts_with("\x1b[")) {
    const std::size_t last = text.find_first_not_of("0123456789;?", 2);
    text.remove_prefix(last == std::string_view::npos ? text.size() : last + 1);
    return "";
  }
  // A prompt sets the window's title so.
  constexpr std::size_t longest_title = 300;
  if (const std::size_t bell = text.starts_with("\x1b]") ? text.substr(0, longest_title).find('\a') : text.npos;
      bell != text.npos) {
    text.remove_prefix(bell + 1);
    return "";
  }
  const char c = text.front();
  if (c == '&' || c == '<' || c == '\\' || c == '=') {
    for (const auto& [escape, meaning] : escapes) {
      if (!text.starts_with(escape)) continue;
      text.remove_prefix(escape.size());
      return meaning;
    }
  }
  const std::string_view itself = text.substr(0, 1);
  text.remove_prefix(1);
  if (c == '\n' || c == '\r') return "\n";
  const bool is_decoration = c == '\'' || c == '"' || c == '`' || c == '*' || c == '|';
  return c <= ' ' || c > '~' || is_decoration ? " " : itself;
}

}  // namespace

// The tools print only ASCII, so the encoding need not be known: without its NUL bytes UTF-16 is ASCII, and any
// other character, be it a byte-order mark, a curly quote or a hard space, is as good as a blank.
std::string plain_text(std::string_view pasted) {
  std::string bytes{pasted};
  std::erase(bytes, '\0');
  std::string plain;
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::string_view next = take_character(rest);
    if ((next == " " || next == ":") && plain.ends_with(' ')) plain.pop_back();
    plain += next;
  }
  return plain;
}

std::string_view without_margin(std::string_view line) {
  return trim(line.substr(std::min(line.find_first_not_of("> #"), line.size())));
}

std::string flowing_text(std::string_view pasted, std::vector<std::size_t>* line_starts) {
  const std::string plain = plain_text(pasted);
  std::string text;
  for (const std::string_view line : split(plain, '\n')) {
    const std::string_view bare = without_margin(line);
    if (bare.starts_with(':') && !text.empty()) text.pop_back();
    if (!bare.empty() && line_starts != nullptr) line_starts->push_back(text.size());
    if (!bare.empty()) text.append(bare).push_back(' ');
  }
  return text;
}

}  // namespace fabric_check
