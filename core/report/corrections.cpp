#include "core/report/corrections.hpp"

#include <fmt/format.h>

#include <map>

#include "core/base/text.hpp"
#include "core/model/change.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_shown_corrections = 16;
constexpr std::size_t max_shown_value_bytes = 200;

std::string change_text(const Change& change) {
  const auto shown = [](const std::string& value) { return shell_word(printable(value, max_shown_value_bytes)); };
  const std::string name = printable(change.name);
  std::string text = change.value ? name + "=" + shown(*change.value) : "unset " + name;
  if (change.per_node) text = name;
  if (change.outranks_file) text += " (over a settings file)";
  return change.old_value ? fmt::format("{} (was {})", text, shown(*change.old_value)) : text;
}

// The changes that `is_listed` picks, as text. Every reason that is shown has an entry.
std::map<std::string, std::string> changes_by_reason(const Settlement& node, bool with_routine, const auto& is_listed) {
  std::map<std::string, std::string> by_reason;
  for (const Change& change : node.changes) {
    if (change.routine && !with_routine) continue;
    std::string& text = by_reason[printable(change.reason)];
    if (is_listed(change)) text += (text.empty() ? "" : " ") + change_text(change);
  }
  return by_reason;
}

Grouped<std::string> rails_left(const Verdict& verdict, const LeftOutPorts& left_out) {
  Grouped<std::string> texts;
  for (const auto& [node, ranks] : verdict.nodes) {
    const RailCount& rails = node.rails;
    if (verdict.outcome != Outcome::corrected || !rails.is_short()) continue;
    const std::string text =
        fmt::format("{} of {} rails {} left", rails.left, rails.all, rails.left == 1 ? "is" : "are");
    add_to(texts, text + ", and the rest is hidden from the job", ranks.within(left_out.hidden));
    add_to(texts, text + "; " + later_values_win, ranks.within(left_out.in_reach));
    add_to(texts, text, ranks.without(left_out.hidden).without(left_out.in_reach));
  }
  return texts;
}

Grouped<std::string> brief_texts(const Verdict& verdict, const LeftOutPorts& left_out) {
  const Grouped<std::string> of_rails = rails_left(verdict, left_out);
  const auto is_users = [](const Change& change) { return change.old_value || change.outranks_file; };
  Grouped<std::string> texts;
  for (const auto& [node, ranks] : verdict.nodes) {
    Lines parts;
    for (const auto& [reason, values] : changes_by_reason(node, false, is_users)) {
      if (!values.empty()) parts.push_back(fmt::format("{}: {}", reason, values));
      if (values.empty() && of_rails.empty()) parts.push_back(reason);
    }
    for (const auto& [rails, short_nodes] : of_rails)
      add_to(texts, rails + (parts.empty() ? "" : "; ") + join(parts, "; "), ranks.within(short_nodes));
    if (!parts.empty()) add_to(texts, join(parts, "; "), ranks.without(ranks_in(of_rails)));
  }
  return texts;
}

// Each has its values after a line break.
Grouped<std::string> full_texts(const Verdict& verdict, const LeftOutPorts& left_out, bool with_routine) {
  Grouped<std::string> texts = rails_left(verdict, left_out);
  for (const auto& [node, ranks] : verdict.nodes) {
    for (const auto& [reason, values] :
         changes_by_reason(node, with_routine, [](const Change& /*any*/) { return true; }))
      add_to(texts, fmt::format("{}\n  {}", reason, values), ranks);
  }
  return texts;
}

}  // namespace

Lines correction_lines(const Verdict& verdict, const Hosts& hosts, ExportWhen when, const Style& style,
                       const LeftOutPorts& left_out) {
  const bool is_brief = style.in_job && !style.verbose && when != ExportWhen::never;
  const Grouped<std::string> texts =
      is_brief ? brief_texts(verdict, left_out) : full_texts(verdict, left_out, style.verbose);
  const char* verb = when == ExportWhen::never ? "would correct" : "corrected";
  Lines lines;
  for (std::size_t index = 0; index < std::min(texts.size(), max_shown_corrections); ++index) {
    const std::string text = fmt::format("{}: {}: {}", verb, host_text(hosts, texts[index].ranks), texts[index].value);
    for (const std::string_view line : split(text, '\n')) lines.emplace_back(line);
  }
  if (texts.size() > max_shown_corrections)
    lines.push_back(fmt::format("{} more such changes", texts.size() - max_shown_corrections));
  return lines;
}

}  // namespace fabric_check
