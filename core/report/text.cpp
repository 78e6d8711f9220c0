#include "core/report/text.hpp"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "core/base/text.hpp"
#include "core/policy/jobs/disposal.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_shown = 8;
constexpr std::size_t max_shown_value_bytes = 200;

std::string host_text(const Hosts& hosts, const RankSet& ranks) {
  return printable(fold_hosts(hosts_of(hosts, ranks)), 300);
}

std::string cause_of(const Group<Finding>& group, const Hosts& hosts) {
  return fmt::format("{}: {} [{}]", host_text(hosts, group.ranks), printable(group.value.message),
                     printable(group.value.code));
}

std::string change_text(const Change& change) {
  const auto shown = [](const std::string& value) { return shell_word(printable(value, max_shown_value_bytes)); };
  const std::string name = printable(change.name);
  std::string text = change.value ? name + "=" + shown(*change.value) : "unset " + name;
  if (change.per_node) text = name;
  return change.old_value ? fmt::format("{} (was {})", text, shown(*change.old_value)) : text;
}

}  // namespace

std::string painted(std::string_view text, Colour colour, const Style& style) {
  return style.colour ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text) : std::string{text};
}

Lines finding_lines(const Grouped<Finding>& findings, const Hosts& hosts, const Style& style) {
  Grouped<Finding> shown = findings;
  if (!style.verbose) std::erase_if(shown, [](const auto& group) { return group.value.severity == Severity::note; });
  const std::size_t count = style.verbose ? shown.size() : std::min(shown.size(), max_shown);
  Lines lines;
  for (std::size_t i = 0; i < count; ++i) {
    const Finding& finding = shown[i].value;
    const Colour colour = std::array{Colour::cyan, Colour::yellow, Colour::red}.at(static_cast<int>(finding.severity));
    lines.push_back(painted(name_of(finding.severity), colour, style) + ": " + cause_of(shown[i], hosts));
    if (i + 1 == count || shown[i + 1].value.remedy != finding.remedy)
      lines.push_back("  remedy: " + printable(finding.remedy));
  }
  if (count < shown.size())
    lines.push_back(fmt::format("{} more findings; 'verbose' shows them", shown.size() - count));
  return lines;
}

Lines change_lines(const Grouped<Settlement>& nodes, const Hosts& hosts, ExportWhen when, const Style& style) {
  Grouped<std::pair<std::string, std::string>> groups;
  for (const auto& [node, ranks] : nodes) {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const Change& change : node.changes) {
      if (style.verbose || !change.routine) by_reason[printable(change.reason)].push_back(change_text(change));
    }
    for (const auto& [reason, texts] : by_reason) add_to(groups, {reason, join(texts, " ")}, ranks);
  }
  const char* verb = when == ExportWhen::never ? "would correct" : "corrected";
  Lines lines;
  for (const auto& [change, ranks] : groups) {
    if (lines.size() == 4 * max_shown) {
      lines.push_back(fmt::format("{} more such changes", groups.size() - 2 * max_shown));
      break;
    }
    lines.push_back(fmt::format("{}: {}: {}", verb, host_text(hosts, ranks), change.first));
    lines.push_back("  " + change.second);
  }
  return lines;
}

Lines rail_lines(const Verdict& verdict, const Hosts& hosts) {
  Grouped<RailCount> counts;
  for (const auto& [node, ranks] : verdict.nodes) {
    if (verdict.outcome == Outcome::corrected && node.rails.is_short()) add_to(counts, node.rails, ranks);
  }
  Lines lines;
  for (const auto& [rails, ranks] : counts) {
    lines.push_back(fmt::format("corrected: {}: {} of {} rails {} left", host_text(hosts, ranks), rails.left, rails.all,
                                rails.left == 1 ? "is" : "are"));
  }
  return lines;
}

std::string outcome_line(const Verdict& verdict, const Style& style) {
  const Colour colour = std::array{Colour::green, Colour::yellow, Colour::yellow, Colour::yellow, Colour::red}.at(
      static_cast<int>(verdict.outcome));
  std::string outcome = painted(name_of(verdict.outcome), colour, style);
  if (!verdict.choice) return outcome;
  return fmt::format("{}: fabric {}; checked {}", outcome, name_of(verdict.choice->fabric),
                     printable(verdict.coverage));
}

std::string first_cause(const Verdict& verdict, const Hosts& hosts) {
  const bool any = !verdict.findings.empty() && verdict.findings.front().value.severity != Severity::note;
  return any ? cause_of(verdict.findings.front(), hosts) : "";
}

std::string time_text(std::int64_t time) { return fmt::format("{:%F %T}", fmt::localtime(time)); }

std::string age_text(std::int64_t time, std::int64_t now) {
  using namespace std::chrono;
  if (time == 0) return "-";
  const seconds age{std::max<std::int64_t>(now - time, 0)};
  if (age < minutes{2}) return fmt::format("{}s", age.count());
  if (age < hours{2}) return fmt::format("{}m", floor<minutes>(age).count());
  if (age < days{2}) return fmt::format("{}h", floor<hours>(age).count());
  return fmt::format("{}d", floor<days>(age).count());
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(std::string_view{"_-.,:/+@"}, c);
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string{text};
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string{R"('\'')"} : std::string{c};
  return word + "'";
}

Lines ways_round(const Verdict& refusal, const Hosts& hosts, bool may_waive) {
  Lines lines;
  const Hosts at_fault = hosts_of(hosts, nodes_at_fault(refusal));
  if (!at_fault.empty() && at_fault.size() < hosts.size()) {
    const std::string avoided = refusal.suspect_switch ? refusal.suspect_switch->subject : fold_hosts(at_fault);
    lines.push_back("to run on other nodes, add --exclude=" + shell_word(avoided));
  }
  if (may_waive) lines.emplace_back("if the job needs no fabric, add --fabric-check=off");
  return lines;
}

}  // namespace fabric_check
