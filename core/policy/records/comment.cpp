#include "core/policy/records/comment.hpp"

#include <fmt/format.h>

#include <array>

#include "core/base/text.hpp"
#include "core/policy/records/site_json.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t mark_fields = 5;

std::string marks_opening() { return fmt::format("{{fabric-check/{} ", comment_version); }

// Escapes our own separators, and the characters that would split a line of sacct, sinfo or scontrol.
std::string escaped_field(std::string_view text) {
  std::string field;
  for (const char c : text) {
    const bool plain = c > ' ' && c <= '~' && !contains(std::string_view{"%/{}|=\"'\\"}, c);
    field += plain ? std::string{c} : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return field;
}

std::string unescaped_field(std::string_view field) {
  std::string text;
  for (std::size_t i = 0; i < field.size(); ++i) {
    const auto byte = field[i] == '%' && i + 2 < field.size() ? parse_integer<std::uint8_t>(field.substr(i + 1, 2), 16)
                                                              : std::nullopt;
    text += byte ? static_cast<char>(*byte) : field[i];
    if (byte) i += 2;
  }
  return text;
}

std::string mark_text(const Mark& mark) {
  const std::string text = fmt::format("{}/{}/{}/{}/{}", escaped_field(mark.kind), mark.time, escaped_field(mark.code),
                                       escaped_field(mark.port), escaped_field(mark.subject));
  return text.substr(0, text.find_last_not_of('/') + 1);
}

std::optional<Mark> parse_mark(std::string_view text) {
  std::array<std::string, mark_fields> fields;
  for (std::string& field : fields) {
    const std::size_t slash = std::min(text.find('/'), text.size());
    field = unescaped_field(text.substr(0, slash));
    text.remove_prefix(std::min(slash + 1, text.size()));
  }
  const auto time = parse_integer<std::uint32_t>(fields[1]);
  if (!time || !text.empty()) return std::nullopt;
  return Mark{fields[0], *time, fields[2], fields[3], fields[4]};
}

// Returns no marks unless every word is a mark. Any other text was written by a person, and must not be lost.
Marks parse_marks(std::string_view text) {
  Marks all;
  for (const std::string_view word : split(text, ' ')) {
    const std::optional<Mark> mark = parse_mark(word);
    if (!mark) return {};
    all.push_back(*mark);
  }
  return all;
}

Comment parse_plain(std::string_view text) {
  const std::string opening = marks_opening();
  for (std::size_t start = text.find(opening); start != std::string::npos; start = text.find(opening, start + 1)) {
    const std::size_t first = start + opening.size();
    const std::size_t end = text.find_first_of("{}", first);
    if (end == std::string::npos || text[end] != '}') continue;
    Marks found = parse_marks(text.substr(first, end - first));
    if (found.empty()) continue;
    std::string_view before = text.substr(0, start);
    if (before.ends_with(' ')) before.remove_suffix(1);
    return {std::string{before}, std::move(found), std::string{text.substr(end + 1)}};
  }
  return {std::string{text}};
}

}  // namespace

Comment Comment::parse(std::string_view text) {
  const std::optional<SharedComment> shared = out_of_json(text);
  if (!shared) return parse_plain(text);
  Comment comment = parse_plain(shared->own);
  comment.before.insert(0, comment.before.empty() ? shared->site : shared->site + std::string{after_site_text});
  return comment;
}

std::string Comment::text(const std::string& words) const {
  std::string own = words;
  if (!marks.empty()) {
    std::vector<std::string> texts;
    for (const Mark& mark : marks) texts.push_back(mark_text(mark));
    own += fmt::format("{}{}{}}}", own.empty() ? "" : " ", marks_opening(), join(texts, " "));
  }
  if (own.empty()) return before + after;
  if (const std::optional<std::string> json = inside_json({before + after, own})) return *json;
  const std::string_view gap = words.empty() ? " " : after_site_text;
  return fmt::format("{}{}{}{}", before, before.empty() ? "" : gap, own, after);
}

}  // namespace fabric_check
